"""The parts of a timed run, as a table to read and as TensorFlow's `StepStats`."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

from rtensor._engine.backend import cpu
from rtensor._engine.passes.parts import Part


def _op_types(part: Part) -> str:
    counts = Counter(op.type for op in part.ops)
    return ", ".join(name if count == 1 else f"{name} x{count}" for name, count in counts.items())


def as_table(heading: str, parts: Sequence[Part]) -> str:
    lines = [heading, f"{'time (us)':>10}  {'runs on':<21}ops"]
    for part in parts:
        reason = f": {part.reason}" if part.reason else ""
        lines.append(f"{part.nanoseconds / 1e3:10.1f}  {part.place:<21}{_op_types(part)} ({part.ops[-1].name}){reason}")
    return "\n".join([*lines, f"{sum(part.nanoseconds for part in parts) / 1e3:10.1f}  in all"])


def record(parts: Sequence[Part], run_metadata: Any) -> None:
    """An entry for each part, under the name of its last op."""
    run_metadata.Clear()
    entries = run_metadata.step_stats.dev_stats.add(device=cpu.NAME).node_stats
    epoch = time.time_ns() - time.perf_counter_ns()
    for part in parts:
        name, inputs = part.ops[-1].name, ", ".join(op.name for op in part.ops[:-1])
        times = {"all_start": epoch + part.start, "op_end_rel": part.nanoseconds, "all_end_rel": part.nanoseconds}
        entries.add(
            node_name=name,
            timeline_label=f"{name} = {_op_types(part)}({inputs}) [{part.place}]",
            **{f"{field}_nanos": nanoseconds for field, nanoseconds in times.items()},
            **{f"{field}_micros": nanoseconds // 1000 for field, nanoseconds in times.items()},
        )
