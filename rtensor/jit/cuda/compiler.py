"""A fused group as a function that runs it on a GPU, which a plan can call like any other kernel."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from rtensor.backend.cuda import Gpu
from rtensor.jit.cuda.executable import Executable
from rtensor.jit.cuda.program import GpuProgram
from rtensor.jit.groups import Compiler, replay
from rtensor.jit.stages import Stages
from rtensor.passes.fuse import Group
from rtensor.passes.parts import Part


class GpuCompiler(Compiler):
    kind = GpuProgram

    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu

    def compile_group(self, group: Group, parts: list[Part] | None) -> Callable[..., Any]:
        gpu, program = self._gpu, GpuProgram(self._gpu, group, is_timed=parts is not None)
        Stages(program, group).add_all()
        # The GPU is first touched in a run, which knows whose op to blame if memory is short.
        executable = functools.cache(functools.partial(Executable, program, group, parts))

        def fused(xp: Any, *inputs: Any) -> list[Any]:
            with gpu:
                outputs = executable().run(inputs)
            return _on_host(group, inputs) if outputs is None else outputs

        return fused


def _on_host(group: Group, inputs: tuple[Any, ...]) -> list[Any]:
    """NumPy raises the error that made a kernel decline, or else knows the result."""
    copies = [np.asarray(x) for x in inputs]
    outputs = replay(group, copies)
    for value, array, copy in zip(group.inputs, inputs, copies, strict=True):
        if value in group.overwritten.values():
            array.write(copy)
    return [value.device.upload(y) if value.device else y for value, y in zip(group.outputs, outputs, strict=True)]
