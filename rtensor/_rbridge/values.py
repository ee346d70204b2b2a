"""R values inside Python, and the rules by which they become arrays.

R does not say whether `2` is a float32, an int16 or an axis, so each value waits until the engine names a dtype.
Meanwhile it passes for the Python value that a function would expect: a float, an int, bytes, a list or an array.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.static import Array
from rtensor._engine.core.values import ForeignValue, cast_array, to_array

#: For each R type, the dtype when none is asked for. A double matrix or array is float64.
_NATURAL = {
    "logical": dtypes.bool,
    "integer": dtypes.int32,
    "integer64": dtypes.int64,
    "double": dtypes.float32,
    "complex": dtypes.complex128,
    "raw": dtypes.uint8,
    "character": dtypes.string,
    "factor": dtypes.string,
}
#: How NumPy holds each type of R's in which a result can come.
STORAGE = {
    "logical": np.bool_,
    "integer": np.int32,
    "double": np.float64,
    "complex": np.complex128,
    "character": object,
}
#: The types whose NA is the lowest integer. A logical crosses as the int32 that it is in R's memory.
_INTEGER_NA = {"logical": -(2**31), "integer": -(2**31), "integer64": -(2**63)}


class RArray(ForeignValue):
    """An atomic vector, matrix or array. `data` may be R's own memory."""

    __slots__ = ("data", "has_dim", "r_type")

    def __init__(self, data: Array, r_type: str, has_dim: bool = False) -> None:
        self.data = data
        self.r_type = r_type
        self.has_dim = has_dim

    @property
    def natural_dtype(self) -> DType:
        return dtypes.float64 if self.has_dim and self.r_type == "double" else _NATURAL[self.r_type]

    def to_array(self, dtype: DType | None) -> Array:
        dtype = dtype or self.natural_dtype
        if self.r_type == "double" and dtype.is_floating:
            return _rounded(self.data, dtype)
        self._check_kind(dtype)
        missing = self._missing()
        if dtype.is_floating or dtype.is_complex:
            array = _rounded(self.data, dtype)
            if self.r_type in _INTEGER_NA:
                array[missing] = np.nan
            return array
        if missing.any():
            found = "NA or NaN" if self.r_type == "double" else "NA"
            raise ValueError(f"{found} has no {dtype.name} value. Replace it, or use a float dtype.")
        return cast_array(self.data, dtype) if dtype is dtypes.string else _exactly(self.data, dtype)

    def to_feed(self, dtype: DType, rank: int | None) -> Array:
        array = self.to_array(dtype)
        return array.reshape(1) if rank == 1 and not array.ndim else array

    def _check_kind(self, dtype: DType) -> None:
        if self.r_type == "factor" and dtype is not dtypes.string:
            raise TypeError(
                f"An R factor cannot become {dtype.name}. Use as.integer(f) - 1L for class numbers from 0, "
                "or as.numeric(as.character(f)) for labels that are numbers."
            )
        is_text = _NATURAL[self.r_type] is dtypes.string
        if is_text != (dtype is dtypes.string) or (self.r_type == "complex" and not dtype.is_complex):
            raise TypeError(f"R's {self.r_type} values cannot become {dtype.name}.")

    def _missing(self) -> Array:
        if self.r_type in _INTEGER_NA:
            return np.asarray(self.data == _INTEGER_NA[self.r_type])
        return np.asarray(np.equal(self.data, np.array(None)) if self.data.dtype.hasobject else np.isnan(self.data))

    def plain(self) -> Any:
        """One element as the Python value that stands for it. What has none, such as NA, stays as it is."""
        if self.r_type == "double":
            return RDouble(self.data.item())
        if self.r_type in ("integer64", "factor", "complex") or self._missing():
            return self
        item = self.to_array(None).item() if self.r_type == "logical" else self.data.item()
        return RInteger(item) if self.r_type == "integer" else item

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        wanted = dtypes.float64 if self.r_type == "double" else None
        return np.array(self.to_array(wanted if dtype is None else dtypes.as_dtype(dtype)), copy=copy or None)

    def __index__(self) -> int:
        return int(self.to_array(dtypes.int64).item())

    def __bool__(self) -> bool:
        return bool(self.to_array(dtypes.bool))

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, key: Any) -> Any:
        part = RArray(np.asarray(self.data[key], self.data.dtype), self.r_type, self.has_dim)
        return part if part.data.ndim else part.plain()

    def __iter__(self) -> Iterator[Any]:
        if self.data.ndim == 1 and self.r_type in _ITEM_TYPES and not self._missing().any():
            return map(_ITEM_TYPES[self.r_type], self.data.tolist())
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"<R {self.r_type} of shape {self.data.shape}>"


@np.errstate(over="ignore", invalid="ignore")  # too large for a float dtype is Inf, and NA is a signalling NaN
def _rounded(data: Array, dtype: DType) -> Array:
    return _cast(data, dtype)


def _cast(data: Array, dtype: DType) -> Array:
    """R's own memory if it has this dtype. Otherwise a copy, by rows, so that no kernel needs to make another."""
    return data if data.dtype == dtype._numpy else data.astype(dtype._numpy, order="C")


def _exactly(data: Array, dtype: DType) -> Array:
    """`data` as integers or Booleans, provided that no value changes."""
    low, high = (0, 1) if dtype.is_bool else (dtype.min, dtype.max)
    for extreme in (data.min().item(), data.max().item()) if data.size else ():
        if not low <= extreme <= high:
            raise ValueError(f"{extreme:.15g} is out of range for {dtype.name} ({low} to {high}).")
    array = _cast(data, dtype)
    if data.dtype.kind == "f" and (changed := array != data).any():
        raise ValueError(f"{data[changed].flat[0]} is not a whole number, so it cannot become {dtype.name}.")
    return array


class _StandIn(ForeignValue):
    """A Python built-in that converts as the R vector which it came from."""

    __slots__ = ()

    def _vector(self) -> RArray:
        raise NotImplementedError

    def to_array(self, dtype: DType | None) -> Array:
        return self._vector().to_array(dtype)

    def to_feed(self, dtype: DType, rank: int | None) -> Array:
        return self._vector().to_feed(dtype, rank)


class RDouble(float, _StandIn):
    """One double. If it is whole, it also serves wherever Python wants an integer."""

    __slots__ = ()

    def _vector(self) -> RArray:
        return RArray(np.array(self, np.float64), "double")

    def __index__(self) -> int:
        if not self.is_integer():
            raise TypeError(f"Expected a whole number, got {self}.")
        return int(self)


class RInteger(int, _StandIn):
    """One integer."""

    __slots__ = ()

    def _vector(self) -> RArray:
        return RArray(np.array(self, np.int32), "integer")


_ITEM_TYPES: dict[str, type] = {"double": RDouble, "integer": RInteger, "character": str}
_R_TYPES = {kind: r_type for r_type, kind in _ITEM_TYPES.items()}


class RRaw(bytes, ForeignValue):
    """A raw vector: uint8, or one byte string where a string is wanted."""

    __slots__ = ()

    def to_array(self, dtype: DType | None) -> Array:
        if dtype is dtypes.string:
            return np.array(bytes(self), object)
        return RArray(np.frombuffer(self, np.uint8), "raw").to_array(dtype)

    def to_feed(self, dtype: DType, rank: int | None) -> Array:
        array = self.to_array(dtype)
        return array.reshape(-1) if rank == 1 else array


class RList(list[Any], ForeignValue):
    """A list of values, or a vector that is short enough to be a shape, some axes or some strides."""

    def to_array(self, dtype: DType | None) -> Array:
        return _stacked(self, dtype)


class RTuple(tuple[Any, ...], ForeignValue):
    """A `tuple()` of values."""

    def to_array(self, dtype: DType | None) -> Array:
        return _stacked(self, dtype)


class Unnamed(str):
    """The key of an item without a name, in a list where others have one."""

    __slots__ = ()


def _natural(value: Any) -> DType:
    """The dtype when none is asked for. In a list, as in R's `c()`, the widest item decides."""
    if isinstance(value, RList | RTuple):
        return max(map(_natural, value), key=dtypes.TABLE.index, default=dtypes.float32)
    return value.natural_dtype if isinstance(value, RArray) else dtypes.as_dtype(to_array(value).dtype)


def _stacked(items: RList | RTuple, dtype: DType | None) -> Array:
    if len(kinds := set(map(type, items))) == 1 and (r_type := _R_TYPES.get(kinds.pop())):
        return RArray(np.array(items, STORAGE[r_type]), r_type).to_array(dtype)
    dtype = dtype or _natural(items)
    rows = [to_array(item, dtype) for item in items]
    if len(shapes := {row.shape for row in rows}) > 1:
        raise ValueError(f"A list must be dense to become a tensor, but its items have shapes {sorted(shapes)}.")
    return np.stack(rows) if rows else np.empty(0, dtype._numpy)
