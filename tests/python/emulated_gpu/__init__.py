"""Two GPUs made of the host, which stand in for `cupy.cuda` and for cuBLAS. They run the very source that NVRTC gets.

They are stricter than real ones. Queued work is put off until someone waits for it. New memory is full of NaN, and ends
at a page that nobody may touch. A misaligned access stops the process, and a race fails the launch.
They say nothing about speed.
"""

import collections
import ctypes
import functools
import mmap
import re
import subprocess
import sys
import tempfile
import threading
import types
import weakref
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent
#: The modules that this one stands in for.
NAMES = ("cupy.cuda", "cuda.pathfinder")
MEMORY = 2**30
#: What has been asked of the GPUs: "launch", "graph", "product", and copies by their kind, with "bytes" and the kind.
counts = collections.Counter()

_ranges = weakref.WeakSet()
_processor = threading.Lock()  # there is one set of coroutines
_current = threading.local()
_streams = {}
#: In a recording: something was asked that a graph cannot hold, so CUDA has given it up.
_SPOILT = object()


def install():
    sys.modules.update(dict.fromkeys(NAMES, sys.modules[__name__]))


def _device():
    return getattr(_current, "device", 0)


def _compiled(source, *options):
    with tempfile.NamedTemporaryFile() as library:
        command = ["c++", "-std=c++17", "-w", "-shared", "-fPIC", *options, "-xc++", "-", "-o", library.name]
        subprocess.run(command, input=source, text=True, check=True)
        return Path(library.name).read_bytes()


def _loaded(code, mode=ctypes.DEFAULT_MODE):
    with tempfile.NamedTemporaryFile(suffix=".so") as file:
        file.write(code)
        file.flush()
        return ctypes.CDLL(file.name, mode)  # which the loader goes on knowing by that name


@ctypes.CFUNCTYPE(None, ctypes.c_void_p)
def _queue_product(address):
    numbers = ctypes.string_at(address, 16 * 8)
    _streams[_device()].queue("product", lambda: _runtime().do_product(numbers))


@functools.cache
def _runtime():
    library = _loaded(
        _compiled((FOLDER / "runtime.cpp").read_text(), "-O2", "-U_FORTIFY_SOURCE", f"-I{FOLDER}"), ctypes.RTLD_GLOBAL
    )
    ctypes.c_void_p.in_dll(library, "queue_product").value = ctypes.cast(_queue_product, ctypes.c_void_p).value
    return library


def load_nvidia_dynamic_lib(libname):
    return types.SimpleNamespace(abs_path={"cublas": _runtime()._name}[libname])


class CUDARuntimeError(RuntimeError):
    def __init__(self, status):
        super().__init__(f"CUDA's error {status}")
        self.status = status


class nvrtc:
    class NVRTCError(RuntimeError):
        pass

    @staticmethod
    def getVersion():
        return 0, 0

    @staticmethod
    def getSupportedArchs():
        return (90,)

    @staticmethod
    def createProgram(src, name, headers, include_names):
        return src

    @staticmethod
    def compileProgram(prog, options):
        assert "-arch=sm_90" in options

    @staticmethod
    def getCUBIN(prog):
        kernels = re.findall(r"(launch_\w+)\(const (Words<\d+>)", prog)
        entries = [f"ENTRY({name}, {words})" for name, words in kernels]
        checks = ["-fsanitize=alignment,thread", "-fsanitize-undefined-trap-on-error", "-nostdlib", "-ffp-contract=off"]
        checks.append("-fno-gnu-unique")  # so that the shared memory of a template lies in this library
        speed = ["-O2", "-fno-strict-aliasing"] if "multiply_tile<" in prog else []
        return _compiled("\n".join([(FOLDER / "dialect.h").read_text(), prog, *entries]), *checks, *speed)

    @staticmethod
    def destroyProgram(prog):
        pass


class Module:
    def load(self, cubin):
        _runtime()
        self._library, self._device = _loaded(cubin), _device()

    def get_function(self, name):
        def launch(grid, block, args, shared_mem=0, stream=None):
            (blocks,), (threads,), (words, frame) = grid, block, args
            assert words.size == 1 and words.nbytes + frame.nbytes <= 4096 and 0 < blocks < 2**31  # noqa: PT018
            assert self._device == stream.device == _device()
            arguments = self._library[f"call_{name}"], blocks, threads, words.tobytes(), ctypes.c_void_p(int(frame))

            def run():
                assert not (fault := _runtime().launch(*arguments)), ["", "Some threads missed a barrier.", "A race."][
                    fault
                ]

            stream.queue("launch", run)

        return launch


class _Memory:
    def __init__(self, size, device):
        rounded = size + -size % 512
        pages = rounded + -rounded % mmap.PAGESIZE
        self._map = np.frombuffer(mmap.mmap(-1, pages + mmap.PAGESIZE), np.uint8)
        self._map[:pages] = 0xFF
        end = self._map.ctypes.data + pages
        assert not ctypes.CDLL(None).mprotect(ctypes.c_void_p(end), mmap.PAGESIZE, 0)
        self.ptr, self.size, self.device = end - rounded, size, device
        _ranges.add(self)


def used_bytes(device=0):
    return sum(memory.size for memory in _ranges if memory.device == device)


class MemoryPool:
    _limit = MEMORY

    def malloc(self, size):
        assert _device() not in _streams or _streams[_device()].recording is None
        if used_bytes(_device()) + size > self._limit:
            raise MemoryError(f"Out of memory allocating {size:,} bytes")
        return _Memory(size, _device())

    def set_limit(self, size=None, fraction=None):
        self._limit = MEMORY * (fraction or 1)

    def free_all_blocks(self):
        pass


def PinnedMemory(size):
    return _Memory(size, "pinned")


def PinnedMemoryPointer(mem, offset):
    buffer = (ctypes.c_char * (mem.size - offset)).from_address(mem.ptr + offset)
    buffer.owner = mem
    return buffer


class Graph:
    def __init__(self, works):
        self._works = works

    def launch(self, stream=None):
        counts["graph"] += 1
        stream.pending += self._works


class Stream:
    def __init__(self, non_blocking=False):
        self.device, self.pending, self.recording = _device(), [], None
        self.ptr, _streams[self.device] = self.device + 1, self

    def queue(self, kind, work, size=0):
        def counted():
            counts.update({kind: 1, ("bytes", kind): size})
            work()

        counts["queued"] += 1
        (self.pending if self.recording is None else self.recording).append(counted)

    def begin_capture(self):
        assert self.recording is None
        self.recording = []

    def end_capture(self):
        works, self.recording = self.recording, None
        if works is None or _SPOILT in works:
            raise CUDARuntimeError(401 if works is None else 901)
        return Graph(works)

    def synchronize(self):
        if self.recording is not None:
            self.recording.append(_SPOILT)
            raise CUDARuntimeError(900)
        counts["wait"] += 1
        works, self.pending = self.pending, []
        with _processor:
            for work in works:
                work()


def _owner(address, size):
    return next((x.device for x in _ranges if x.ptr <= address and address + size <= x.ptr + x.size), "pageable")


class runtime:
    @staticmethod
    def getDeviceCount():
        return 2

    @staticmethod
    def setDevice(device):
        _current.device = device

    @staticmethod
    def getDeviceProperties(device):
        return {"name": b"Emulated", "major": 9, "minor": 0, "multiProcessorCount": 4, "totalGlobalMem": MEMORY}

    @staticmethod
    def memcpyAsync(dst, src, size, kind, stream):
        queue = _streams[stream - 1]
        hosts = ["pinned"] + ["pageable"] * (queue.recording is None)
        name, targets, origins = {
            1: ("upload", [queue.device], hosts),
            2: ("download", hosts, [queue.device]),
            3: ("copy", [queue.device], [queue.device]),
        }[kind]

        def copy():
            assert _owner(dst, size) in targets
            assert _owner(src, size) in origins
            ctypes.memmove(dst, src, size)

        queue.queue(name, copy, size)
