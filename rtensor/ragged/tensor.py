"""`RaggedTensor`: a tensor of values, cut into rows of any lengths."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from rtensor._engine.core import dispatch, dtypes, hooks
from rtensor._engine.core.dtypes import DType, as_dtype
from rtensor._engine.core.eager import EagerValue
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.specs import CompositeTensor, TypeSpec
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import constants, joining, logic, shapes
from rtensor._engine.ops.arithmetic import add, maximum, minimum
from rtensor._engine.ops.build import convert, create, operand
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.gathering import gather
from rtensor._engine.ops.reductions import reduce_any, reduce_max
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor._engine.runtime.composites import register_session_run_conversion_functions
from rtensor.ragged.splits import (
    as_partition,
    checked,
    length_of,
    longest,
    row_splits_to_segment_ids,
    segment_ids_to_row_splits,
    splits_of,
)
from rtensor.ragged.values import RaggedTensorValue, handle


def _operator(name: str) -> Callable[..., Any]:
    return lambda *operands: hooks.operators[name](*operands)


def _both_ways(name: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    return _operator(name), lambda self, other: hooks.operators[name](other, self)


class RaggedTensor(CompositeTensor):
    """Row `i` is `values[row_splits[i]:row_splits[i + 1]]`. The values may be ragged too. Use a `from_` method."""

    __array_ufunc__ = None  # so that `array * ragged` comes here

    def __init__(
        self,
        values: Any,
        row_splits: Tensor,
        cached_row_lengths: Tensor | None = None,
        cached_value_rowids: Tensor | None = None,
        cached_nrows: Tensor | None = None,
        internal: bool = False,
    ) -> None:
        if not internal:
            raise ValueError("Make a RaggedTensor with one of its class methods, such as from_row_splits.")
        values.shape.with_rank_at_least(1)
        dispatch.handlers[RaggedTensor] = handle  # only now, so that programs without one pay nothing
        self.values, self.row_splits = values, row_splits
        self._lengths, self._rowids, self._nrows = cached_row_lengths, cached_value_rowids, cached_nrows

    @classmethod
    def from_row_splits(cls, values: Any, row_splits: Any, name: str | None = None, validate: bool = True) -> Any:
        with name_scope(name, "RaggedFromRowSplits", [row_splits]):
            (values := as_values(values)).shape.with_rank_at_least(1)
            splits = _partition(values, row_splits, "row_splits")
            if validate:
                count = row_count(values, splits.dtype)
                ends = logic.equal(splits[0], 0) & logic.equal(splits[-1], count)
                splits = checked(splits, ends, "The rows must start at 0, and end at the number of values.")
                splits = checked(splits, splits[1:] >= splits[:-1], "No row may have a negative length.")
            return split(values, splits)

    @classmethod
    def from_row_lengths(cls, values: Any, row_lengths: Any, name: str | None = None, validate: bool = True) -> Any:
        return cls.from_row_splits(values, splits_of(_partition(values, row_lengths, "row_lengths")), name, validate)

    @classmethod
    def from_row_limits(cls, values: Any, row_limits: Any, name: str | None = None, validate: bool = True) -> Any:
        splits = joining.pad(_partition(values, row_limits, "row_limits"), [[1, 0]])
        return cls.from_row_splits(values, splits, name, validate)

    @classmethod
    def from_row_starts(cls, values: Any, row_starts: Any, name: str | None = None, validate: bool = True) -> Any:
        starts = _partition(values := as_values(values), row_starts, "row_starts")
        splits = joining.concat([starts, [row_count(values, starts.dtype)]], 0)
        return cls.from_row_splits(values, splits, name, validate)

    @classmethod
    def from_value_rowids(
        cls, values: Any, value_rowids: Any, nrows: Any = None, name: str | None = None, validate: bool = True
    ) -> Any:
        ids = _partition(values, value_rowids, "value_rowids")
        if validate:
            ids = checked(ids, ids >= joining.pad(ids, [[1, 0]])[:-1], "value_rowids must be sorted, and not negative.")
        return cls.from_row_splits(values, segment_ids_to_row_splits(ids, nrows), name, validate)

    @classmethod
    def from_nested_row_splits(
        cls, flat_values: Any, nested_row_splits: Sequence[Any], name: str | None = None, validate: bool = True
    ) -> Any:
        for splits in reversed(nested_row_splits):
            flat_values = cls.from_row_splits(flat_values, splits, name, validate)
        return flat_values

    @classmethod
    def from_nested_row_lengths(
        cls, flat_values: Any, nested_row_lengths: Sequence[Any], name: str | None = None, validate: bool = True
    ) -> Any:
        for lengths in reversed(nested_row_lengths):
            flat_values = cls.from_row_lengths(flat_values, lengths, name, validate)
        return flat_values

    @classmethod
    def from_nested_value_rowids(
        cls,
        flat_values: Any,
        nested_value_rowids: Sequence[Any],
        nested_nrows: Sequence[Any] | None = None,
        name: str | None = None,
        validate: bool = True,
    ) -> Any:
        counts = [None] * len(nested_value_rowids) if nested_nrows is None else nested_nrows
        for ids, count in reversed(list(zip(nested_value_rowids, counts, strict=True))):
            flat_values = cls.from_value_rowids(flat_values, ids, count, name, validate)
        return flat_values

    @classmethod
    def from_tensor(
        cls,
        tensor: Any,
        lengths: Any = None,
        padding: Any = None,
        ragged_rank: int = 1,
        name: str | None = None,
        row_splits_dtype: Any = dtypes.int64,
    ) -> Any:
        """The rows, with the innermost cut to `lengths` or without their trailing `padding`. Lengths may nest."""
        if lengths is not None and padding is not None:
            raise ValueError("Specify lengths or padding, but not both.")
        is_nested = isinstance(lengths, list | tuple) and any(hasattr(x, "__len__") for x in lengths)
        nested = list(lengths) if is_nested else [*[None] * (ragged_rank - 1), lengths]
        if ragged_rank < 1 or ragged_rank not in (1, len(nested)):
            raise ValueError(f"ragged_rank must be positive, and agree with any nested lengths, but is {ragged_rank}.")
        with name_scope(name, "RaggedFromTensor", [tensor]):
            dense = convert(tensor, name="tensor")
            dense.shape.with_rank_at_least(len(nested) + 1)
            return _trimmed(dense, nested, padding, as_dtype(row_splits_dtype))

    @classmethod
    def from_sparse(cls, st_input: Any, name: str | None = None, row_splits_dtype: Any = dtypes.int64) -> Any:
        """The rows of a sparse matrix, each of which must be filled from the left."""
        with name_scope(name, "RaggedFromSparse"):
            sparse = SparseTensor.from_value(st_input)
            sparse.shape.with_rank(2)
            rows, columns = joining.unstack(cast(sparse.indices, row_splits_dtype), 2, axis=1)
            result = cls.from_value_rowids(sparse.values, rows, sparse.dense_shape[0])
            complaint = "The SparseTensor is not right-ragged."
            return split(result.values, checked(result.row_splits, logic.equal(columns, result._columns()), complaint))

    @property
    def dtype(self) -> DType:
        dtype: DType = self.values.dtype
        return dtype

    @property
    def shape(self) -> TensorShape:
        return TensorShape([self.row_splits.shape[0] - 1, None]).concatenate(self.values.shape[1:])

    @property
    def flat_values(self) -> Any:
        return getattr(self.values, "flat_values", self.values)

    @property
    def nested_row_splits(self) -> tuple[Tensor, ...]:
        return self.row_splits, *getattr(self.values, "nested_row_splits", ())

    @property
    def ragged_rank(self) -> int:
        return len(self.nested_row_splits)

    def nrows(self, out_type: Any = None, name: str | None = None) -> Tensor:
        with name_scope(name, "RaggedNRows", [self.row_splits]):
            count = length_of(self.row_splits, dtypes.int64) - 1 if self._nrows is None else self._nrows
            return cast(count, out_type or self.row_splits.dtype)

    def row_starts(self, name: str | None = None) -> Tensor:
        with name_scope(name, "RaggedRowStarts", [self.row_splits]):
            return self.row_splits[:-1]

    def row_limits(self, name: str | None = None) -> Tensor:
        with name_scope(name, "RaggedRowLimits", [self.row_splits]):
            return self.row_splits[1:]

    def row_lengths(self, axis: int = 1, name: str | None = None) -> Any:
        """The size of `axis`, for each position in the axes before it."""
        with name_scope(name, "RaggedRowLengths", [self.row_splits]):
            if (axis := axis_of(self, axis)) > 1:
                return self.with_values(as_ragged(self.values, self.row_splits.dtype).row_lengths(axis - 1))
            if axis == 0:
                return self.nrows()
            return self.row_limits() - self.row_starts() if self._lengths is None else self._lengths

    def value_rowids(self, name: str | None = None) -> Tensor:
        return row_splits_to_segment_ids(self.row_splits, name) if self._rowids is None else self._rowids

    def _columns(self) -> Tensor:
        """The position of each value in its row."""
        return ranges(0, self.row_lengths()).values  # type: ignore[no-any-return]

    def _levels(self) -> list[RaggedTensor]:
        return [self, *(self.values._levels() if isinstance(self.values, RaggedTensor) else ())]

    def nested_row_lengths(self, name: str | None = None) -> tuple[Tensor, ...]:
        return tuple(level.row_lengths(name=name) for level in self._levels())

    def nested_value_rowids(self, name: str | None = None) -> tuple[Tensor, ...]:
        return tuple(level.value_rowids(name) for level in self._levels())

    def bounding_shape(self, axis: Any = None, name: str | None = None, out_type: Any = None) -> Tensor:
        """The shape of the smallest dense tensor that holds all rows."""
        with name_scope(name, "RaggedBoundingBox", [self.row_splits]):
            dtype = out_type or self.row_splits.dtype
            outer = [cast(size, dtype) for size in (self.nrows(), *map(longest, self.nested_row_lengths()))]
            sizes = joining.concat([outer, shapes.shape(self.flat_values, out_type=dtype)[1:]], 0)
            return sizes if axis is None else sizes[axis] if isinstance(axis, int) else gather(sizes, axis)

    def with_values(self, new_values: Any) -> RaggedTensor:
        return split(as_values(new_values), self.row_splits)

    def with_flat_values(self, new_values: Any) -> RaggedTensor:
        return self.with_values(self.values.with_flat_values(new_values) if self.ragged_rank > 1 else new_values)

    def with_row_splits_dtype(self, dtype: Any) -> RaggedTensor:
        if as_dtype(dtype) not in (dtypes.int32, dtypes.int64):
            raise ValueError(f"Row splits are int32 or int64, not {as_dtype(dtype).name}.")
        return self._with_parts([self.flat_values, *(cast(splits, dtype) for splits in self.nested_row_splits)])

    def to_tensor(self, default_value: Any = None, name: str | None = None) -> Tensor:
        """A dense tensor of the bounding shape, with `default_value` or zeros after the end of each row."""
        with name_scope(name, "RaggedToTensor", [self.row_splits]):
            values = self.values.to_tensor(default_value) if self.ragged_rank > 1 else self.values
            shape = joining.concat([[1], shapes.shape(values)[1:]], 0)
            default = constants.zeros([], self.dtype) if default_value is None else operand(default_value, self.dtype)
            filled = joining.concat([values, shapes.broadcast_to(default, shape)], 0)
            places = self.row_starts()[:, None] + constants.range(longest(self.row_lengths()))
            dense = gather(filled, logic.where_v2(places < self.row_limits()[:, None], places, self.row_splits[-1]))
            dense.set_shape(self.shape)
            return dense

    def to_sparse(self, name: str | None = None) -> SparseTensor:
        with name_scope(name, "RaggedToSparse", [self.row_splits]):
            whole = deepened(self, rank_of(self) - 1).with_row_splits_dtype(dtypes.int64)
            places = [constants.range(whole.nrows())]
            for level in whole._levels():
                rows = level.value_rowids()
                places = [*(gather(x, rows) for x in places), level._columns()]
            return SparseTensor(joining.stack(places, 1), whole.flat_values, self.bounding_shape(out_type=dtypes.int64))

    def to_list(self) -> list[Any]:
        """Nested lists of the values, in eager mode."""
        if not isinstance(self.row_splits, EagerValue):
            raise ValueError("RaggedTensor.to_list() needs eager mode. In a graph, use session.run(rt).to_list().")
        return _value_of([part.numpy() for part in self._parts]).to_list()  # type: ignore[attr-defined]

    def consumers(self) -> list[Any]:
        return list({op: None for part in self._parts for op in part.consumers()})

    @property
    def _parts(self) -> tuple[Tensor, ...]:
        return self.flat_values, *self.nested_row_splits

    def _with_parts(self, parts: Sequence[Tensor]) -> RaggedTensor:
        return split(self._with_parts([parts[0], *parts[2:]]) if len(parts) > 2 else parts[0], parts[1])

    @property
    def _type_spec(self) -> RaggedTensorSpec:
        return RaggedTensorSpec.from_value(self)

    def __add__(self, other: Any) -> Any:
        return add(self, other)

    def __radd__(self, other: Any) -> Any:
        return add(other, self)

    __sub__, __rsub__ = _both_ways("sub")
    __mul__, __rmul__ = _both_ways("mul")
    __truediv__, __rtruediv__ = _both_ways("truediv")
    __floordiv__, __rfloordiv__ = _both_ways("floordiv")
    __mod__, __rmod__ = _both_ways("mod")
    __pow__, __rpow__ = _both_ways("pow")
    __and__, __rand__ = _both_ways("and")
    __or__, __ror__ = _both_ways("or")
    __xor__ = __rxor__ = logic.logical_xor
    __lt__, __le__, __gt__, __ge__ = map(_operator, ("lt", "le", "gt", "ge"))
    __neg__, __abs__, __invert__ = map(_operator, ("neg", "abs", "invert"))

    def __getitem__(self, key: Any) -> Any:
        return handle(RaggedTensor.__getitem__, self, key)

    def __iter__(self) -> Any:
        if (count := self.shape[0].value) is None:
            raise TypeError("A RaggedTensor with an unknown number of rows is not iterable.")
        return (self[row] for row in range(count))

    def __bool__(self) -> NoReturn:
        raise TypeError("A RaggedTensor has no truth value.")

    def __array__(self, dtype: Any = None, copy: Any = None) -> NoReturn:
        raise TypeError("A RaggedTensor cannot stand for a dense one. Use to_tensor() or tf.ragged.map_flat_values.")

    def __repr__(self) -> str:
        if isinstance(self.row_splits, EagerValue):
            return f"<tf.RaggedTensor {self.to_list()}>"
        return f"tf.RaggedTensor(values={self.values!s}, row_splits={self.row_splits!s})"


class RaggedTensorSpec(TypeSpec):
    """The shape and dtypes of ragged tensors."""

    def __init__(
        self,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        ragged_rank: int | None = None,
        row_splits_dtype: Any = dtypes.int64,
    ) -> None:
        self._shape, self._dtype, self._row_splits_dtype = (
            TensorShape(shape),
            as_dtype(dtype),
            as_dtype(row_splits_dtype),
        )
        self._ragged_rank = len(self._shape) - 1 if ragged_rank is None else ragged_rank
        self._shape.with_rank_at_least(self._ragged_rank + 1)

    @classmethod
    def from_value(cls, value: Any) -> RaggedTensorSpec:
        return cls(value.shape, value.dtype, value.ragged_rank, value.row_splits.dtype)

    @property
    def value_type(self) -> type:
        return RaggedTensor if self._ragged_rank else Tensor

    def _serialize(self) -> tuple[Any, ...]:
        return self._shape, self._dtype, self._ragged_rank, self._row_splits_dtype


def split(values: Any, splits: Tensor) -> RaggedTensor:
    """Rows that need no checking. All levels get the wider of their dtypes for splits."""
    if isinstance(values, RaggedTensor) and values.row_splits.dtype != splits.dtype:
        values, splits = values.with_row_splits_dtype(dtypes.int64), cast(splits, dtypes.int64)
    return RaggedTensor(values, splits, internal=True)


def ranges(starts: Any, limits: Any, deltas: Any = 1, dtype: Any = None) -> RaggedTensor:
    """A row for each range. The splits have `dtype`, or else that of the limits."""
    splits, values = create("RaggedRange", starts, limits, deltas, Tsplits=dtype or limits.dtype.base_dtype).outputs
    return split(values, splits)


def as_values(value: Any, dtype: Any = None) -> Any:
    """A dense or a ragged tensor."""
    if isinstance(value, RaggedTensorValue):
        return split(as_values(value.values), convert(value.row_splits))
    return value if isinstance(value, RaggedTensor) else operand(value, dtype)


def as_ragged(x: Any, dtype: Any = dtypes.int64) -> RaggedTensor:
    """`x`, with its axis 1 described by splits. If they are new, they have this dtype."""
    if isinstance(x, RaggedTensor):
        return x
    rows, width = length_of(x, dtype), length_of(x, dtype, 1)
    values = shapes.reshape(x, joining.concat([[rows * width], shapes.shape(x, out_type=dtype)[2:]], 0))
    values.set_shape(TensorShape([None]).concatenate(x.shape[2:]))
    return split(values, constants.range(rows + 1) * width)


def deepened(x: Any, ragged_rank: int, dtype: Any = dtypes.int64) -> Any:
    """`x`, with splits for at least this many axes."""
    if ragged_rank < 1:
        return x
    rows = as_ragged(x, dtype)
    return rows.with_values(deepened(rows.values, ragged_rank - 1, rows.row_splits.dtype))


def row_count(x: Any, dtype: Any) -> Tensor:
    return x.nrows(dtype) if isinstance(x, RaggedTensor) else length_of(x, dtype)


def rank_of(x: Any) -> int:
    if (rank := x.shape.ndims) is None:
        raise ValueError(f"The rank of {x} must be known here. Give it one with set_shape.")
    return int(rank)


def axis_of(x: Any, axis: Any, extra: int = 0) -> int:
    """An axis of `x`, or of a result with `extra` more axes, counted from the front."""
    if (number := constants.get_static_value(axis)) is None:
        raise ValueError("An axis of a ragged tensor must be known when the graph is built.")
    if number >= 0 and x.shape.ndims is None:
        return int(number)
    if not -(rank := rank_of(x) + extra) <= number < rank:
        raise ValueError(f"The axis is {number}, but must be in [{-rank}, {rank}).")
    return int(number) % rank


def _partition(values: Any, partition: Any, label: str) -> Tensor:
    return as_partition(partition, label, values.row_splits.dtype if isinstance(values, RaggedTensor) else dtypes.int64)


def _trimmed(dense: Tensor, nested_lengths: list[Any], padding: Any, dtype: DType) -> RaggedTensor:
    (lengths, *inner), rows = nested_lengths, as_ragged(dense, dtype)
    width = length_of(dense, dtype, 1)
    if padding is not None and not inner:
        (padding := operand(padding, dense.dtype)).shape.assert_is_compatible_with(dense.shape[2:])
        differs = logic.not_equal(dense, padding)
        is_used = cast(reduce_any(differs, constants.range(2, shapes.rank(dense))), dtype)
        lengths = maximum(reduce_max(is_used * constants.range(1, width + 1), 1), 0)
    if lengths is not None:
        lengths = maximum(minimum(cast(as_partition(lengths, "lengths"), dtype), width), 0)
        kept = ranges(rows.row_starts(), rows.row_starts() + lengths)
        rows = kept.with_values(gather(rows.values, kept.values))
    return rows.with_values(_trimmed(rows.values, inner, padding, dtype)) if inner else rows


def _value_of(parts: Sequence[Any]) -> RaggedTensorValue:
    return RaggedTensorValue(_value_of([parts[0], *parts[2:]]) if len(parts) > 2 else parts[0], parts[1])


def _feed(x: RaggedTensor, value: Any) -> Any:
    if not isinstance(value, RaggedTensorValue) or value.ragged_rank != x.ragged_rank:
        raise TypeError(
            f"A ragged placeholder takes a RaggedTensorValue of ragged_rank {x.ragged_rank}, such as "
            f"tf.ragged.constant_value gives, not {value!r}."
        )
    return zip(x._parts, (value.flat_values, *value.nested_row_splits), strict=True)


register_session_run_conversion_functions(RaggedTensor, lambda x: (x._parts, _value_of), _feed)
