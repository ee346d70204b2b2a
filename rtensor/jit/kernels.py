"""A fused group as a kernel that a plan can call like any other."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rtensor.jit.cache import load_kernel
from rtensor.jit.loops import write_kernel
from rtensor.passes.fuse import Group


def compile_group(group: Group) -> Callable[..., Any]:
    """A function from `xp` and the group's inputs to a list of its outputs.

    The machine code trusts every size. The plan has checked the shapes, and this sees to dtypes and layout.
    """
    source = write_kernel(group)
    inputs = [f"x{index}" for index in range(len(group.inputs))]
    outputs = [f"y{index}" for index in range(len(group.outputs))]
    names: dict[str, Any] = {
        "compiled": load_kernel(source.text),
        "source": source,
        "table": id(source.table),
        "dense": np.ascontiguousarray,
        "empty": np.empty,
    }
    for name, value in zip(inputs + outputs, group.inputs + group.outputs, strict=True):
        names[f"{name}_dtype"] = value.dtype._numpy
    scratch = f"empty({source.scratch_bytes}, 'uint8')" if source.scratch_bytes else "None"
    lines = [
        f"def fused({', '.join(['xp', *inputs])}):",
        *(f"{name} = dense({name}, {name}_dtype)" for name in inputs),
        *(f"{name} = empty({value.dims}, {name}_dtype)" for name, value in zip(outputs, group.outputs, strict=True)),
        f"scratch = {scratch}",
        f"compiled(table, {', '.join(f'id({name})' for name in ['scratch', *inputs, *outputs])})",
        f"return [{', '.join(outputs)}]",
    ]
    exec("\n    ".join(lines), names)
    return names["fused"]  # type: ignore[no-any-return]
