"""Parsing a batch of `SequenceExample` messages, by a loop over them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from rtensor._engine.control.loops import while_loop
from rtensor._engine.control.tensor_array import TensorArray
from rtensor._engine.core import nest
from rtensor._engine.core.dtypes import int64, string
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import joining, logic, shapes
from rtensor._engine.ops.arithmetic import maximum
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.gathering import scatter_nd
from rtensor._engine.ops.reductions import reduce_max
from rtensor._engine.ops.sequences import sequence_mask
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor.data.examples import VarLenFeature, parse_example, parse_single_sequence_example


def _pieces(steps: Any, row: Tensor) -> list[Tensor]:
    """What one example adds to the places, the values and the shapes of a feature list."""
    if isinstance(steps, SparseTensor):
        places, values, sizes = steps._parts
    else:
        sizes = shapes.shape(steps, out_type=int64)[:1]
        places, values = logic.where(sequence_mask(sizes[0])), steps
    return [joining.pad(places, [[0, 0], [1, 0]], constant_values=cast(row, int64)), values, sizes[None]]


def _empty_arrays(feature: Any, count: Tensor) -> list[TensorArray]:
    rank, step = (2, []) if isinstance(feature, VarLenFeature) else (1, TensorShape(feature.shape).as_list())
    kinds = (int64, [None, rank + 1]), (feature.dtype, [None, *step]), (int64, [None, rank])
    return [TensorArray(dtype, count, infer_shape=False, element_shape=dims) for dtype, dims in kinds]


def parse_lists(texts: Tensor, features: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The feature lists of a vector of examples, and the number of steps that each has in each example."""
    if not features:
        return {}, {}
    count = shapes.size(texts)

    def read(row: Tensor, arrays: Any) -> Any:
        _, lists = parse_single_sequence_example(texts[row], None, features)
        pieces = {key: _pieces(steps, row) for key, steps in lists.items()}
        return row + 1, nest.map_structure(lambda array, piece: array.write(row, piece), arrays, pieces)

    empty = {key: _empty_arrays(feature, count) for key, feature in features.items()}
    lists: dict[str, Any] = {}
    lengths = {}
    for key, arrays in while_loop(lambda row, _: row < count, read, (0, empty))[1].items():
        places, values, sizes = (array.concat() for array in arrays)
        shape = joining.concat([[cast(count, int64)], maximum(reduce_max(sizes, 0), 0)], 0)
        if isinstance(features[key], VarLenFeature):
            lists[key] = SparseTensor(places, values, shape)
        else:
            shape = joining.concat([shape, shapes.shape(values, out_type=int64)[1:]], 0)
            lists[key] = scatter_nd(places, values, shape)
        lengths[key] = sizes[:, 0]
    return lists, lengths


def parse_sequence_example(
    serialized: Any,
    context_features: Mapping[str, Any] | None = None,
    sequence_features: Mapping[str, Any] | None = None,
    example_names: Any = None,
    name: str | None = None,
) -> tuple[dict[str, Any], dict[str, Any], dict[str, Tensor]]:
    """For a vector of examples: the contexts, the feature lists padded to the longest, and the dense lists' lengths."""
    if not (context_features or sequence_features):
        raise ValueError("There are no features to parse.")
    with name_scope(name, "ParseSequenceExample", [serialized]):
        texts = convert(serialized, string)
        # A context is stored just as the features of an Example are.
        context = parse_example(texts, context_features) if context_features else {}
        lists, lengths = parse_lists(texts, sequence_features or {})
        return context, lists, {key: x for key, x in lengths.items() if not isinstance(lists[key], SparseTensor)}
