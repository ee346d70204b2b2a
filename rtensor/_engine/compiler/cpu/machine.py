"""The processor that code is made for, and the way from a function's text to its address in this process."""

import functools
import hashlib
import threading
import weakref
from typing import Any, NamedTuple

from llvmlite import binding as llvm

from rtensor._engine.compiler import cache
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.locks import held_during_fork


class Processor(NamedTuple):
    name: str
    features: str
    vector_bytes: int
    vector_registers: int

    def lanes(self, dtype: DType) -> int:
        return self.vector_bytes // dtype.size


_TRIPLE = llvm.get_process_triple()
IS_X86 = _TRIPLE.startswith("x86_64")
IS_ARM = _TRIPLE.startswith(("aarch64", "arm64"))
#: Functions that are loaded and freed together. Each takes about 17 kB, and one of a process's limited memory maps.
LIBRARY_SIZE = 256


@functools.cache
def processor() -> Processor:
    features = llvm.get_host_cpu_features()
    vector_bytes = 64 if features.get("avx512f") else 32 if features.get("avx") else 16
    registers = 16 if IS_X86 and vector_bytes < 64 else 32
    return Processor(llvm.get_host_cpu_name(), features.flatten(), vector_bytes, registers)


def _target_machine(target: Processor) -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    family = llvm.Target.from_triple(_TRIPLE)
    return family.create_target_machine(target.name, target.features, opt=2, jit=True)


_compiler = functools.cache(_target_machine)


def compile_object(text: str, target: Processor) -> bytes:
    """An object file. The text is already in the shape that it should run in, but for its `Cell`s."""
    module, compiler = llvm.parse_assembly(text), _compiler(target)
    module.triple, module.data_layout = compiler.triple, str(compiler.target_data)
    passes = llvm.create_new_module_pass_manager()
    passes.add_sccp_pass()
    passes.add_sroa_pass()
    passes.add_simplify_cfg_pass()
    passes.run(module, llvm.create_pass_builder(compiler, llvm.create_pipeline_tuning_options(0)))
    return compiler.emit_object(module)  # type: ignore[no-any-return]


class _Library:
    """Loaded functions. LLVM frees them only all together, once nothing refers to this."""

    def __init__(self) -> None:
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine(processor()))
        self.addresses: dict[str, int] = {}

    def add(self, symbol: str, object_file: bytes) -> None:
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(object_file))
        self._engine.finalize_object()
        self.addresses[symbol] = self._engine.get_function_address(symbol)


class Code(NamedTuple):
    """A function, which stays at its address for as long as this is kept."""

    address: int
    library: _Library


_newest_library = functools.cache(_Library)
_libraries: weakref.WeakValueDictionary[str, _Library] = weakref.WeakValueDictionary()
# A child would find LLVM in mid-change, and llvmlite's own lock taken. A signal handler may enter again.
_lock = held_during_fork(threading.RLock())


def require_executable_memory() -> None:
    """Where the system forbids it, LLVM reports nothing, and gives an address that crashes."""
    try:
        llvm.check_jit_execution()
    except OSError as error:
        message = "This system allows no executable memory, which compiled code needs. Set RTENSOR_JIT=never"
        raise OSError(error.errno, message) from None


def load(text: str) -> Code:
    """The one function in `text`, compiled once per machine. It raises `OSError` where none may be loaded."""
    target = processor()
    key = hashlib.sha256(f"{llvm.llvm_version_info} {_TRIPLE} {target} {text}".encode()).hexdigest()
    symbol = f"rtensor_{key}"
    with _lock:
        if (library := _libraries.get(symbol)) is None:
            require_executable_memory()  # each time, since a process can give up the right at any moment
            if len(_newest_library().addresses) >= LIBRARY_SIZE:
                _newest_library.cache_clear()
            library = _newest_library()
            named = text.replace("@function", f"@{symbol}")
            library.add(symbol, cache.fetch(key, lambda: compile_object(named, target)))
            _libraries[symbol] = library
        return Code(library.addresses[symbol], library)
