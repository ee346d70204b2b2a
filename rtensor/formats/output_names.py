"""What TensorFlow calls the outputs of each op. Inside a function, a tensor goes by that name and not by a number."""

import functools
from importlib import resources

from rtensor.core.tensor import Tensor


@functools.cache
def _table() -> dict[str, list[str]]:
    """The ops whose outputs are not just `output`."""
    lines = resources.files("rtensor.formats").joinpath("output_names.txt").read_text().splitlines()
    rows = (line.split(": ") for line in lines)
    return {op_type: names.split() for names, op_types in rows for op_type in op_types.split()}


def output_number(op_type: str, name: str) -> int:
    """The number of the first tensor in the output of this name."""
    names = _table().get(op_type, [])
    return names.index(name) if name in names else 0


def output_name(tensor: Tensor) -> str:
    """The name of the output, and the tensor's place in it. The last output of an op may be a list."""
    names = _table().get(tensor.op.type, ["output"])
    number = min(tensor.value_index, len(names) - 1)
    return f"{names[number]}:{tensor.value_index - number}"
