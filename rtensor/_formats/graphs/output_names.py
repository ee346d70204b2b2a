"""What TensorFlow calls the outputs of each op. Inside a function, a tensor goes by that name and not by a number."""

import functools
import itertools
from collections.abc import Mapping
from importlib import resources
from typing import Any

from rtensor._engine.core.tensor import Tensor

#: Any op's last output may be a list. For the ops with other lists, the attrs that give the length of each.
_COUNTS = {
    "ParseExample": ("Nsparse",) * 3,
    "ParseSingleExample": ("num_sparse",) * 3,
    "ParseSingleSequenceExample": (*("Ncontext_sparse",) * 3, "Ncontext_dense", *("Nfeature_list_sparse",) * 3),
}


@functools.cache
def _table() -> dict[str, list[str]]:
    """The ops whose outputs are not just `output`."""
    lines = resources.files("rtensor._formats.graphs").joinpath("output_names.txt").read_text().splitlines()
    rows = (line.split(": ") for line in lines)
    return {op_type: names.split() for names, op_types in rows for op_type in op_types.split()}


def _starts(op_type: str, attrs: Mapping[str, Any]) -> dict[str, int]:
    """The number of the first tensor in each output."""
    names, counted = _table().get(op_type, ["output"]), _COUNTS.get(op_type)
    lengths = [1] * len(names) if counted is None else [attrs.get(name, 0) for name in counted]
    return dict(zip(names, itertools.accumulate(lengths, initial=0), strict=False))


def output_number(op_type: str, attrs: Mapping[str, Any], name: str) -> int:
    """The number of the first tensor in the output of this name."""
    return _starts(op_type, attrs).get(name, 0)


def output_name(tensor: Tensor) -> str:
    """The name of the output, and the tensor's place in it."""
    starts = _starts(tensor.op.type, tensor.op._attrs)
    name = [name for name, start in starts.items() if start <= tensor.value_index][-1]
    return f"{name}:{tensor.value_index - starts[name]}"
