"""NVIDIA's GPUs, through CuPy: memory, a stream, kernels and CUDA graphs. No other module calls CuPy.

Whoever queues work on a GPU holds it, and waits for that work before letting go. So no array is ever in use behind
another thread's back, and its memory can go back to the pool at any time.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import math
import os
import threading
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

_OUT_OF_MEMORY, _NO_DRIVER, _NO_DEVICE = 2, 35, 100  # CUDA's error codes
#: The first compute capability that adds float64 atomically.
_OLDEST = 60
#: `cudaMemcpyKind`.
TO_DEVICE, TO_HOST, ON_DEVICE = 1, 2, 3


class Failure(Exception):
    """The GPU, its driver or one of NVIDIA's libraries did not do what was asked."""


class Survey(NamedTuple):
    gpus: list[Gpu]
    #: Why there are no more.
    reason: str


def _cuda() -> Any:
    return importlib.import_module("cupy.cuda")


@functools.cache
def survey() -> Survey:
    try:
        runtime = _cuda().runtime
    except ImportError as error:
        is_absent = isinstance(error, ModuleNotFoundError) and error.name in ("cupy", "cupy.cuda")
        trouble = "is not installed" if is_absent else f"does not load ({error.__cause__ or error})"
        return Survey([], f"CuPy {trouble}: install rtensor with its extra 'gpu'.")
    try:
        gpus = [Gpu(index) for index in range(runtime.getDeviceCount())]
    except RuntimeError as error:
        reasons = {_NO_DRIVER: "NVIDIA's driver is missing, or too old for CuPy", _NO_DEVICE: "CUDA finds no GPU"}
        return Survey([], f"{reasons.get(getattr(error, 'status', 0), 'CUDA does not start')} ({error}).")
    usable = [gpu for gpu in gpus if gpu.capability >= _OLDEST]
    too_old = f", of which {len(gpus) - len(usable)} with a compute capability below {_OLDEST / 10}" * (usable != gpus)
    return Survey(usable, f"CUDA finds {len(gpus)} GPU{'s' * (len(gpus) != 1)}{too_old}.")


def compiler_version() -> tuple[int, int]:
    return tuple(_cuda().nvrtc.getVersion())


def compile_source(source: str, capability: int, as_ptx: bool = False) -> bytes:
    """Machine code for GPUs of this compute capability; or PTX, for the driver to finish, if NVRTC is too old for them.

    CuPy's own `RawModule` would flush subnormal numbers to zero. Nor is `a * b + c` rounded only once here.
    """
    nvrtc = _cuda().nvrtc
    known = max((number for number in nvrtc.getSupportedArchs() if number <= capability), default=capability)
    as_ptx = as_ptx or known != capability
    program = nvrtc.createProgram(source, "kernels.cu", (), ())
    try:
        nvrtc.compileProgram(program, [f"-arch={'compute' if as_ptx else 'sm'}_{known}", "-std=c++17", "-fmad=false"])
        return bytes(nvrtc.getPTX(program) if as_ptx else nvrtc.getCUBIN(program))
    except nvrtc.NVRTCError as error:
        raise Failure(f"{error}\n{nvrtc.getProgramLog(program)}") from None
    finally:
        nvrtc.destroyProgram(program)


class Gpu:
    """One GPU. The methods that do not take hold of it are for a thread that has: `with gpu:`."""

    def __init__(self, index: int) -> None:
        self._cuda = _cuda()
        facts = self._cuda.runtime.getDeviceProperties(index)
        self.index = index
        self.model: str = facts["name"].decode()
        self.capability: int = 10 * facts["major"] + facts["minor"]
        self.processors: int = facts["multiProcessorCount"]
        self.memory: int = facts["totalGlobalMem"]
        self._pool = self._cuda.MemoryPool()
        self._lock, self._process = threading.RLock(), os.getpid()

    def __enter__(self) -> Self:
        if os.getpid() != self._process:
            raise Failure(
                "CUDA does not work in a process that was forked after it had started. Use the GPU from the parent, "
                "or from processes that start afresh, such as those of R's parallel::makeCluster()."
            )
        self._lock.acquire()
        try:
            # It stays the thread's device: going back to the one before would open a context there, which takes memory.
            self._cuda.runtime.setDevice(self.index)
        except BaseException as error:
            self._lock.release()
            raise _translated(error) from None
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._lock.release()
        if isinstance(error, RuntimeError):
            raise _translated(error) from None

    # Memory

    def limit(self, fraction: float) -> None:
        """The share of its memory that arrays may take, in this whole process."""
        with self:
            self._pool.set_limit(fraction=fraction)

    def release_spare_memory(self) -> None:
        if os.getpid() == self._process:
            with self:
                self._pool.free_all_blocks()

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> DeviceArray:
        return DeviceArray(self, shape, dtype, self._pool.malloc(math.prod(shape) * dtype.itemsize))

    def pinned(self, size: int) -> np.ndarray:
        """Bytes of the host that the GPU reaches by itself."""
        return np.frombuffer(self._cuda.PinnedMemoryPointer(self._cuda.PinnedMemory(size), 0), np.uint8)

    def upload(self, array: Any) -> DeviceArray:
        array = np.asarray(array)
        with self:
            result = self.empty(array.shape, array.dtype)
            result.write(array)
        return result

    # The stream

    @functools.cached_property
    def stream(self) -> Any:
        return self._cuda.Stream(non_blocking=True)

    def copy(self, target: int, source: int, size: int, kind: int) -> None:
        if size:
            self._cuda.runtime.memcpyAsync(target, source, size, kind, self.stream.ptr)

    def load(self, code: bytes, names: list[str]) -> list[Any]:
        """The kernels of these names in what `compile_source` gave."""
        module = self._cuda.Module()
        module.load(code)
        return list(map(module.get_function, names))

    def launch(self, kernel: Any, blocks: int, threads: int, words: np.ndarray, pointer: int) -> None:
        """Queue a kernel that takes a structure of 64-bit words, by value, and an address."""
        kernel((blocks,), (threads,), (words.view(f"V{words.nbytes}"), np.uint64(pointer)), stream=self.stream)

    def record(self, queue_work: Callable[[], None]) -> Callable[[], None]:
        """What queues the same work in one call, as a CUDA graph. None of it is done now."""
        try:
            self.stream.begin_capture()
            queue_work()
            return functools.partial(self.stream.end_capture().launch, self.stream)
        except BaseException:
            with contextlib.suppress(RuntimeError):  # a capture that CUDA has given up ends with an error of its own
                self.stream.end_capture()
            raise

    def wait(self) -> None:
        self.stream.synchronize()


def _translated(error: BaseException) -> BaseException:
    """CuPy's errors, and those of a library that is missing, are `RuntimeError`s."""
    if not isinstance(error, RuntimeError):
        return error
    return (MemoryError if getattr(error, "status", None) == _OUT_OF_MEMORY else Failure)(str(error))


class DeviceArray:
    """An array in a GPU's memory, stored by rows. `np.asarray` fetches it."""

    __slots__ = ("__weakref__", "_memory", "address", "dtype", "gpu", "shape")

    def __init__(self, gpu: Gpu, shape: tuple[int, ...], dtype: np.dtype[Any], memory: Any) -> None:
        self.gpu, self.shape, self.dtype, self._memory = gpu, shape, dtype, memory
        self.address: int = memory.ptr

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def _move(self, target: int, source: int, kind: int) -> None:
        """The driver takes ordinary memory through pinned buffers of its own."""
        with self.gpu:
            try:
                self.gpu.copy(target, source, self.size * self.dtype.itemsize, kind)
            finally:
                self.gpu.wait()

    def write(self, array: np.ndarray) -> None:
        dense = np.asarray(array, self.dtype, order="C").reshape(self.shape)
        self._move(self.address, dense.ctypes.data, TO_DEVICE)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        result = np.empty(self.shape, self.dtype)
        self._move(result.ctypes.data, self.address, TO_HOST)
        return np.asarray(result, dtype)

    def copy(self) -> DeviceArray:
        with self.gpu:
            result = self.gpu.empty(self.shape, self.dtype)
            self._move(result.address, self.address, ON_DEVICE)
        return result
