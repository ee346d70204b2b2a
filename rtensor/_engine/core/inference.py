"""Working out an op's outputs before a run: their shapes always, their values where that is possible."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from rtensor._engine.backend import cpu
from rtensor._engine.core.dims import Dims, element_count
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.limits import check_rank, check_size
from rtensor._engine.core.opdef import OpDef, Unset
from rtensor._engine.core.static import Static, as_array

#: Values up to this many elements are tracked while a graph is built. That is ample for shapes and axes.
SMALL = 64


def output_shapes(definition: OpDef, inputs: Sequence[Static], settings: Mapping[str, Any]) -> list[Dims]:
    shapes = definition.shape(*inputs, **settings)
    shapes = shapes if isinstance(shapes, list) else [shapes]
    for dims in shapes:
        check_rank(len(dims or ()))
    return shapes


def shapes_in_run(
    definition: OpDef, inputs: Sequence[Static], settings: Mapping[str, Any], dtypes: Iterable[DType]
) -> list[Dims]:
    """`output_shapes` for an op that is to run. Unlike one that is only in a graph, it must fit in memory."""
    shapes = output_shapes(definition, inputs, settings)
    if definition.shape_in_run:
        shapes = [definition.shape_in_run(*inputs, **settings)]
    for dims, dtype in zip(shapes, dtypes, strict=False):
        check_size(dims, dtype)
    return shapes


def check_arrays(definition: OpDef, settings: Mapping[str, Any], dtypes: Iterable[DType], *arrays: Any) -> None:
    """Refuse inputs that the kernel must not be given."""
    shapes_in_run(definition, [Static(x.shape, None if type(x) is Unset else x) for x in arrays], settings, dtypes)


def infer_values(
    definition: OpDef,
    inputs: Sequence[Static],
    settings: Mapping[str, Any],
    shapes: Sequence[Dims],
    dtypes: Sequence[DType],
    limit: int = SMALL,
) -> list[Static]:
    """Describe the outputs, with the value of each if the inputs settle it and it has at most `limit` elements."""
    if definition.known_value is not None and (value := definition.known_value(*inputs, **settings)) is not None:
        with suppress(OverflowError):  # a size that int32 cannot hold is an error only in a run
            return [_describe(value, dtypes[0])]
    if definition.kernel is not None and not definition.has_effects and not definition.writes:
        arrays = _known_inputs(definition, inputs, dtypes)
        if arrays is not None and all((element_count(dims) or 0) <= limit for dims in shapes):
            try:
                results = cpu.quietly(definition.kernel)(cpu.xp, *arrays, **settings)
            except (Refusal, MemoryError, OverflowError, ValueError):
                pass  # such as a division by zero, which is an error only in a run that needs the result
            else:
                return list(map(_describe, results if definition.returns_list else [results], dtypes))
    return [Static(dims) for dims in shapes]


def _known_inputs(definition: OpDef, inputs: Sequence[Static], dtypes: Sequence[DType]) -> list[Any] | None:
    if all(item.value is not None for item in inputs):
        return [item.value for item in inputs]
    if not (definition.moves_data and dtypes and dtypes[0].is_integer):
        return None
    arrays = []
    for slot, item in zip(definition.slots(len(inputs)), inputs, strict=True):
        count = element_count(item.dims)
        if slot.is_integer:
            arrays.append(item.value)
        elif count is not None and count <= SMALL:
            arrays.append(np.array(item.entries(), object).reshape(item.dims))  # type: ignore[arg-type]
        else:
            return None
    return None if any(array is None for array in arrays) else arrays


def _describe(result: Any, dtype: DType) -> Static:
    array = as_array(result)
    if array.dtype.hasobject and dtype.is_integer and None in array:
        return Static(array.shape, partial=array)
    return Static.of(array.astype(dtype._numpy, copy=False))
