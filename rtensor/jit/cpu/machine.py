"""The processor that code is made for, and the way from a function's text to its address in this process."""

import functools
import hashlib
import threading
from typing import Any, NamedTuple

from llvmlite import binding as llvm

from rtensor.core.dtypes import DType
from rtensor.core.locks import awaited_at_fork
from rtensor.jit import cache


class Processor(NamedTuple):
    name: str
    features: str
    vector_bytes: int
    vector_registers: int

    def lanes(self, dtype: DType) -> int:
        return self.vector_bytes // dtype.size


_TRIPLE = llvm.get_process_triple()
IS_X86 = _TRIPLE.startswith("x86_64")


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


@functools.cache
def _linker() -> Any:
    """It holds all code that was loaded, for as long as the process lives."""
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine(processor()))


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


_addresses: dict[str, int] = {}
_lock = awaited_at_fork(threading.Lock())  # a child would find LLVM in mid-change, and llvmlite's own lock taken


def load(text: str) -> int:
    """The address of the one function in `text`, compiled once per machine."""
    target = processor()
    key = hashlib.sha256(f"{llvm.llvm_version_info} {_TRIPLE} {target} {text}".encode()).hexdigest()
    with _lock:
        if key not in _addresses:
            symbol = f"rtensor_{key}"
            code = cache.fetch(key, lambda: compile_object(text.replace("@function", f"@{symbol}"), target))
            _linker().add_object_file(llvm.ObjectFileRef.from_data(code))
            _linker().finalize_object()
            _addresses[key] = _linker().get_function_address(symbol)
        return _addresses[key]
