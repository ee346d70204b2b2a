"""`tf.contrib.slim.model_analyzer`: how large a model is."""

from collections.abc import Iterable
from typing import Any

from rtensor._engine.core.namespaces import declare_names

__all__ = ["analyze_vars"]


def analyze_vars(variables: Iterable[Any], print_info: bool = False) -> tuple[int, int]:
    """The number of their elements, and of their bytes."""
    lines, elements, size = ["-" * 9, "Variables: name (type shape) [size]", "-" * 9], 0, 0
    for variable in variables:
        count, dtype = variable.shape.num_elements() or 0, variable.dtype
        elements, size = elements + count, size + count * dtype.size
        shape = "x".join(map(str, variable.shape))
        lines.append(f"{variable.name} ({dtype.name} {shape}) [{count}, bytes: {count * dtype.size}]")
    if print_info:
        print(*lines, f"Total size of variables: {elements}", f"Total bytes of variables: {size}", sep="\n")
    return elements, size


declare_names(__name__)
