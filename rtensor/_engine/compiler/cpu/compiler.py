"""A fused group as a native function that a plan can call like any other kernel."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from rtensor._engine.backend import cpu
from rtensor._engine.compiler.cpu import driver
from rtensor._engine.compiler.cpu.pool import MOST_THREADS
from rtensor._engine.compiler.cpu.program import CpuProgram, Executable
from rtensor._engine.compiler.fuse import Group
from rtensor._engine.compiler.groups import Committing, Compiler, assigned_values, replay
from rtensor._engine.compiler.kernel import DECLINED
from rtensor._engine.compiler.stages import Stages
from rtensor._engine.core.static import Array
from rtensor._engine.passes.parts import Part


class CpuCompiler(Compiler):
    """Compiles the groups of one session. They share its scratch memory: one block for each thread in a run."""

    kind = CpuProgram

    def __init__(self, threads: int) -> None:
        self._threads = min(threads, MOST_THREADS)
        self._spare: list[Array] = []

    def compile_group(self, group: Group, parts: list[Part] | None) -> Callable[..., Any]:
        program = CpuProgram(self._threads, is_timed=parts is not None)
        Stages(program, group).add_all()
        executable = program.link(group.arrays())
        if parts is not None:
            parts += dict.fromkeys(part for part in executable.parts.values() if part.ops)
        return self._wrap(group, executable)

    def _wrap(self, group: Group, executable: Executable) -> Callable[..., Any]:
        """The machine code checks no size. The plan checks the shapes of feeds, and this the other inputs."""
        stored = set(group.overwritten.values())
        inputs = [f"x{index}" for index in range(len(group.inputs))]
        outputs = [f"y{index}" for index in range(len(group.outputs))]
        run, parts = driver.driver(is_brief=not executable.is_parallel), executable.parts
        names: dict[str, Any] = {
            "executable": executable,
            "calls": executable.calls,
            "words": executable.words,
            "run": (lambda arrays, place: parts[place].call(run, arrays, place)) if parts else run,
            "ensure_threads": functools.partial(driver.POOL.ensure, self._threads),
            "spare": self._spare,
            "new_scratch": functools.partial(_aligned_bytes, executable.scratch_bytes),
            "replay": functools.partial(_commit_replay if stored else replay, group),
            "assigned": functools.partial(assigned_values, group),
            "starmap": itertools.starmap,
            "dense": np.asarray,
            "empty": np.empty,
            "touched": np.ones,  # so that the system's faults on new pages are not timed
        }
        lines = [f"def fused({', '.join(['xp', 'transaction', *inputs] if stored else ['xp', *inputs])}):"]
        for name, value in zip(inputs + outputs, group.inputs + group.outputs, strict=True):
            names[f"{name}_dtype"] = value.dtype._numpy
            if name in outputs:
                make = "touched" if value in group.copied_for_timing else "empty"
                lines.append(f"{name} = {make}({value.dims}, {name}_dtype)")
            elif value not in stored:
                reshape = f".reshape({value.dims})" if value.node else ""
                lines.append(f"{name} = dense({name}, {name}_dtype, 'C'){reshape}")
        given, results = f"[{', '.join(inputs)}]", f"[{', '.join(outputs)}]"
        call = "transaction.commit(starmap(run, ((arrays, place),)))" if stored else "run(arrays, place)"
        declined = f"replay({given}, transaction)" if stored else f"replay({given})[0]"
        lines += [
            f"transaction.assign(assigned({results}))" if group.assigned else "",
            "ensure_threads()" if executable.is_parallel else "",
            "try: scratch = spare.pop()",
            "except IndexError: scratch = new_scratch()",
            f"if len(scratch) < {executable.scratch_bytes}: scratch = new_scratch()",
            f"arrays = {', '.join(['words', 'scratch', *inputs, *outputs])}",
            f"place = {driver.START}",
            "found = {}" if executable.calls else "",
            f"while place >= {driver.START}:",
            f"    place = {call}",
            f"    if place < {DECLINED}: place = calls[place](arrays, found)" if executable.calls else "",
            "spare.append(scratch)",
            f"return {declined} if place else {results}",
        ]
        exec("\n    ".join(lines), names)
        fused: Callable[..., Any] = names.pop("fused")
        return cpu.quietly(fused) if executable.calls else fused


def _commit_replay(group: Group, inputs: list[Array], transaction: Committing) -> list[Array]:
    outputs, updates = replay(group, inputs)
    arrays = dict(zip(group.inputs, inputs, strict=True))
    transaction.stage(*(functools.partial(operator.setitem, arrays[old], ..., new) for old, new in updates.items()))
    transaction.assign(assigned_values(group, outputs))
    transaction.commit()
    return outputs


def _aligned_bytes(count: int) -> Array:
    memory = np.empty(count + CpuProgram.alignment, np.uint8)
    return memory[-memory.ctypes.data % CpuProgram.alignment :]
