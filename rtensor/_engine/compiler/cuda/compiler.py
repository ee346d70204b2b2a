"""A fused group as a function that runs it on a GPU, which a plan can call like any other kernel."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from rtensor._engine.backend.cuda import Gpu
from rtensor._engine.compiler.cuda.executable import Executable
from rtensor._engine.compiler.cuda.program import GpuProgram
from rtensor._engine.compiler.fuse import Group
from rtensor._engine.compiler.groups import Committing, Compiler, assigned_values, replay
from rtensor._engine.compiler.stages import Stages
from rtensor._engine.core.operation import Operation
from rtensor._engine.passes.parts import Part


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

        def committing(xp: Any, transaction: Committing, *inputs: Any) -> list[Any]:
            outputs: list[Any] = []
            assigned: dict[Operation, Any] = {}

            def launch() -> int:
                outputs.extend(fused(xp, *inputs))
                assigned.update(assigned_values(group, outputs))
                return 0

            transaction.assign(assigned)
            transaction.commit(map(operator.call, [launch]))
            return outputs

        return committing if group.overwritten else fused


def _on_host(group: Group, inputs: tuple[Any, ...]) -> list[Any]:
    """NumPy raises the error that made a kernel decline, or else knows the result."""
    outputs, updates = replay(group, [np.asarray(x) for x in inputs])
    for value, array in zip(group.inputs, inputs, strict=True):
        if value in updates:
            array.write(updates[value])
    return [value.device.upload(y) if value.device else y for value, y in zip(group.outputs, outputs, strict=True)]
