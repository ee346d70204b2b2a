"""Element types. `TABLE` drives the conversions to NumPy and R, and the table in the manual."""

from __future__ import annotations

import builtins
from typing import Any

import numpy as np

_REF_OFFSET = 100  # TensorFlow numbers `float32_ref` this far above `float32`


class DType:
    """The type of a tensor's elements. There is one instance per type; get it from `as_dtype`."""

    __slots__ = ("_aliases", "_enum", "_numpy", "_r_type", "base_dtype", "name")

    name: str
    base_dtype: DType
    _enum: int
    _numpy: np.dtype[Any]
    _r_type: str
    _aliases: tuple[str, ...]

    def __new__(cls, name: Any, enum: int = 0, numpy: Any = None, r_type: str = "", aliases: Any = ()) -> DType:
        """A program passes only the number of a type, and gets its one instance."""
        if numpy is None:
            return as_dtype(name)
        self = super().__new__(cls)
        self.name, self.base_dtype, self._enum = name, self, enum
        self._numpy, self._r_type, self._aliases = np.dtype(numpy), r_type, aliases
        return self

    @property
    def _as_ref(self) -> DType:
        return _KNOWN[self.base_dtype._enum + _REF_OFFSET]

    @property
    def _is_ref_dtype(self) -> builtins.bool:
        return self is not self.base_dtype

    @property
    def as_datatype_enum(self) -> int:
        return self._enum

    @property
    def as_numpy_dtype(self) -> Any:
        if self.is_quantized:
            return self._numpy
        return object if self._numpy.hasobject else self._numpy.type

    @property
    def real_dtype(self) -> DType:
        return as_dtype(np.finfo(self._numpy).dtype) if self.is_complex else self

    @property
    def is_bool(self) -> builtins.bool:
        return self._numpy.kind == "b"

    @property
    def is_integer(self) -> builtins.bool:
        return self._numpy.kind in "iu"

    @property
    def is_unsigned(self) -> builtins.bool:
        return self._numpy.kind == "u"

    @property
    def is_floating(self) -> builtins.bool:
        return self._numpy.kind == "f"

    @property
    def is_complex(self) -> builtins.bool:
        return self._numpy.kind == "c"

    @property
    def is_quantized(self) -> builtins.bool:
        return self._numpy.kind == "V"

    @property
    def is_numpy_compatible(self) -> builtins.bool:
        return True

    @property
    def size(self) -> int:
        """Bytes per element."""
        return self._numpy.itemsize

    @property
    def min(self) -> Any:
        return self._limits().min

    @property
    def max(self) -> Any:
        return self._limits().max

    @property
    def limits(self) -> tuple[Any, Any]:
        """The range of an image's values, from black to white."""
        return (0, self.max) if self.is_integer else (0, 1)

    def _limits(self) -> Any:
        if self.is_quantized:
            return np.iinfo(self._numpy[0])
        if not (self.is_floating or self.is_integer):
            raise TypeError(f"{self.name} has no smallest or largest value.")
        return np.finfo(self._numpy) if self.is_floating else np.iinfo(self._numpy)

    def is_compatible_with(self, other: Any) -> builtins.bool:
        """Whether a tensor of type `other` can stand where this type is wanted."""
        other = as_dtype(other)
        return self is other or self is other.base_dtype

    def __eq__(self, other: object) -> builtins.bool:
        try:
            return self is other or self is as_dtype(other)
        except TypeError:
            return False

    def __hash__(self) -> int:
        return self._enum

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)

    def __str__(self) -> str:
        return f"<dtype: '{self.name}'>"

    def __repr__(self) -> str:
        return f"tf.{self.name}"


# Name, number in TensorFlow's files, NumPy type, type of a result in R, other names.
TABLE = (
    bool := DType("bool", 10, np.bool_, "logical"),
    int8 := DType("int8", 6, np.int8, "integer"),
    int16 := DType("int16", 5, np.int16, "integer"),
    int32 := DType("int32", 3, np.int32, "integer"),
    int64 := DType("int64", 9, np.int64, "double"),
    uint8 := DType("uint8", 4, np.uint8, "integer"),
    uint16 := DType("uint16", 17, np.uint16, "integer"),
    uint32 := DType("uint32", 22, np.uint32, "double"),
    uint64 := DType("uint64", 23, np.uint64, "double"),
    float16 := DType("float16", 19, np.float16, "double", ("half",)),
    float32 := DType("float32", 1, np.float32, "double", ("float",)),
    float64 := DType("float64", 2, np.float64, "double", ("double",)),
    complex64 := DType("complex64", 8, np.complex64, "complex"),
    complex128 := DType("complex128", 18, np.complex128, "complex"),
    string := DType("string", 7, np.object_, "character"),
)
half, double = float16, float64
#: That of a list of tensors. It has no counterpart in NumPy or R.
variant = DType("variant", 21, np.object_, "")
#: Integers that stand for floats in some range. Each is a record of one field to NumPy, so no arithmetic takes it.
_QUANTIZED = {"qint8": 11, "quint8": 12, "qint32": 13, "qint16": 15, "quint16": 16}
qint8, quint8, qint32, qint16, quint16 = (DType(x, number, [(x, x[1:])], "") for x, number in _QUANTIZED.items())
QUANTIZED_DTYPES = frozenset({qint8, quint8, qint32, qint16, quint16})


class _Unsupported:
    """A type that programs may compare with, but that no tensor has. `as_dtype` refuses it."""

    is_floating = True
    is_bool = is_complex = is_integer = is_quantized = False

    def __init__(self, name: str) -> None:
        self.name = name
        self.base_dtype = self.as_numpy_dtype = self  # NumPy has no such type, so this equals none of its own

    def is_compatible_with(self, other: Any) -> builtins.bool:
        return other is self

    def __repr__(self) -> str:
        return f"tf.{self.name}"


bfloat16 = _Unsupported("bfloat16")

BOOL = frozenset({bool})
INTEGER = frozenset(dtype for dtype in TABLE if dtype.is_integer)
FLOAT = frozenset(dtype for dtype in TABLE if dtype.is_floating)
COMPLEX = frozenset(dtype for dtype in TABLE if dtype.is_complex)
REAL = INTEGER | FLOAT
INEXACT = FLOAT | COMPLEX
NUMERIC = REAL | COMPLEX
ANY = frozenset({*TABLE, *QUANTIZED_DTYPES, variant})
#: What compiled code computes with, on any device.
COMPILED_FLOAT = frozenset({float32, float64})
COMPILED = BOOL | INTEGER | COMPILED_FLOAT


def _index() -> dict[Any, DType]:
    known: dict[Any, DType] = {float: float32, variant.name: variant, variant._enum: variant}
    for dtype in (*TABLE, *QUANTIZED_DTYPES):
        ref = DType(f"{dtype.name}_ref", dtype._enum + _REF_OFFSET, dtype._numpy, dtype._r_type)
        ref.base_dtype = dtype
        known |= dict.fromkeys((dtype.name, dtype._enum, dtype._numpy, *dtype._aliases), dtype)
        known |= {ref.name: ref, ref._enum: ref}
    return known


_KNOWN = _index()


def as_dtype(type_value: Any) -> DType:
    """The `DType` for a name, a NumPy or Python type, or a number from a TensorFlow file."""
    if isinstance(type_value, DType):
        return type_value
    key = type_value
    if isinstance(key, type | np.dtype) and key is not float:
        numpy = np.dtype(key)
        key = "string" if numpy.kind in "SUT" else numpy.newbyteorder("=")
    if isinstance(key, str | int | type | np.dtype) and key in _KNOWN:
        return _KNOWN[key]
    names = ", ".join(dtype.name for dtype in TABLE)
    raise TypeError(f"Cannot convert value {type_value!r} to a TensorFlow DType. The types are {names}.")
