"""What all random ops share: the record of an op with a stream, and the checks on a sample's shape and dtype."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.attr import Attr
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import DType, as_dtype
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import as_integers
from rtensor._engine.ops.philox import Stream
from rtensor._engine.ops.seeds import initial_state
from rtensor._engine.ops.shape_rules import sizes_from, with_rank

INDEX_TYPES = frozenset({dtypes.int32, dtypes.int64})


def register_sampler(
    op_type: str,
    inputs: tuple[str | Input, ...],
    shape: Callable[..., Dims],
    draw: Callable[..., tuple[Array, int]],
    attrs: Mapping[str, Attr] | None = None,
    **fields: Any,
) -> None:
    """Register a random op. From a `Stream`, the inputs and `attrs`, `draw` gives a sample and the blocks to skip."""

    def kernel(xp: Any, state: Array, *arrays: Array, seed: int, seed2: int, **settings: Any) -> list[Array]:
        stream = Stream(state)
        sample, block_count = draw(stream, *arrays, **settings)
        return [stream.state_after(block_count), sample]

    register(OpDef(
        op_type, inputs, shape, kernel, attrs={**attr.SEEDS, **(attrs or {})},
        initial_state=initial_state, has_effects=True, is_repeatable=True, allocates=True, **fields,
    ))  # fmt: skip


def dtype_among(allowed: frozenset[DType], dtype: Any, function: str, kind: type[Exception] = TypeError) -> DType:
    found = as_dtype(dtype).base_dtype
    if found not in allowed:
        names = ", ".join(other.name for other in dtypes.TABLE if other in allowed)
        raise kind(f"Invalid dtype {found.name}: tf.{function} makes only {names}.")
    return found


def shape_tensor(shape: Any) -> Tensor:
    if isinstance(shape, list | tuple) and any(getattr(size, "value", size) is None for size in shape):
        raise TypeError(f"A sample cannot have the shape {shape}. For a size that only a run knows, use tf.shape(x).")
    return as_integers(shape, "shape")


def requested_shape(shape: Static, **attrs: Any) -> Dims:
    with_rank(shape, 1, "shape")
    return sizes_from(shape)
