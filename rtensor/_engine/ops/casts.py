"""From one dtype to another, and between complex numbers and their parts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from rtensor._engine.backend import cpu
from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.conversion import convert_custom, declared_dtype
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dispatch import dispatching
from rtensor._engine.core.dtypes import BOOL, COMPLEX, INEXACT, NUMERIC, DType, as_dtype
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import ForeignValue, to_array
from rtensor._engine.ops import constants, elementary
from rtensor._engine.ops.build import apply, const, convert, known_value, with_source
from rtensor._engine.ops.elementwise import Formula, Gradients, documented, elementwise, unbroadcast
from rtensor._engine.ops.indexed_slices import IndexedSlices
from rtensor._engine.ops.shape_rules import broadcast_shape, first_shape, merged
from rtensor._engine.ops.sparse_tensor import SparseTensor


def _cast(xp: Any, x: Array, DstT: DType) -> Any:
    return (x.real if x.dtype.kind == "c" and not DstT.is_complex else x).astype(DstT._numpy)


def _cast_gradient(op: Operation, upstream: Tensor) -> Gradients:
    source = op.inputs[0].dtype.base_dtype
    return (cast(upstream, source) if source in INEXACT else None,)


register(OpDef(
    "Cast", (Input("x", "SrcT"),), first_shape, _cast, outputs=("DstT",), dtypes=NUMERIC | BOOL,
    attrs={"DstT": attr.type.among(NUMERIC | BOOL), "Truncate": attr.bool(False).fixed}, output_names=("y",),
    scalar=lambda m, x, DstT: m.cast(x, DstT), gradient=_cast_gradient, takes_sparse_gradient=True, allocates=True,
    self_checking=True,
))  # fmt: skip


@dispatching
def cast(x: Any, dtype: Any, name: str | None = None) -> Tensor:
    """`x` as another dtype. Floats become integers by dropping the fraction. What is sparse stays so."""
    dtype = as_dtype(dtype).base_dtype
    x = convert_custom(x)
    if declared_dtype(x) is dtype:
        return x  # type: ignore[no-any-return]
    with name_scope(name, "Cast", [x]) as scope:
        if isinstance(x, IndexedSlices):
            return IndexedSlices(cast(x.values, dtype, scope), x.indices, x.dense_shape)  # type: ignore[return-value]
        if isinstance(x, SparseTensor):
            return x._with_values(cast(x.values, dtype, scope))  # type: ignore[return-value]
        tensor = convert(x, name="x")
        if tensor.dtype is dtype:
            return tensor
        if dtype is dtypes.string:
            raise TypeError(f"tf.cast cannot turn {tensor.dtype.name} into strings.")
        if tensor._awaits_dtype:  # one constant in place of the Cast, so that the count of ops seeds as before
            return with_source(const(_cast_source(tensor, dtype), scope), tensor._source)
        return apply("Cast", tensor, name=scope, DstT=dtype, Truncate=False)


@cpu.quietly
def _cast_source(constant: Tensor, dtype: DType) -> Array:
    """R's doubles go straight to the dtype, not through float32."""
    known_value(constant)
    return to_array(constant._source, dtypes.float64).astype(dtype._numpy)


def _bitcast_shape(x: Static, T: DType, type: DType) -> Dims:
    if x.dims is None or T.size == type.size:
        return x.dims
    if T.size > type.size:
        return (*x.dims, T.size // type.size)
    merged(x.dims[-1:], (type.size // T.size,))
    return x.dims[:-1]


def _bitcast(xp: Any, x: Array, T: DType, type: DType) -> Any:
    return xp.ravel(x).view(type._numpy).reshape(_bitcast_shape(Static(x.shape), T, type))


register(OpDef(
    "Bitcast", ("input",), _bitcast_shape, _bitcast, outputs=("type",), dtypes=NUMERIC,
    attrs={"type": attr.type.among(NUMERIC), "T": attr.type},
))  # fmt: skip


def bitcast(input: Any, type: Any, name: str | None = None) -> Tensor:
    """The same bytes, read as another dtype. A narrower one adds a last axis, and a wider one takes it away."""
    if as_dtype(type).base_dtype not in NUMERIC:
        raise TypeError(f"Bytes can be read as numbers only, not as {as_dtype(type).name}.")
    return apply("Bitcast", input, name=name, type=as_dtype(type).base_dtype)


@dispatching
def saturate_cast(value: Any, dtype: Any, name: str | None = None) -> Tensor:
    """`value` as another dtype, with what lies beyond that dtype's range moved to its ends."""
    with name_scope(name, "saturate_cast", [value]) as scope:
        is_double = isinstance(value, ForeignValue) and to_array(value).dtype.kind == "f"
        value, dtype = convert(value, dtypes.float64 if is_double else None, "value"), as_dtype(dtype).base_dtype
        source = value.dtype.base_dtype
        if source.min < dtype.min:
            value = apply("Maximum", value, convert(dtype.min, source, "min"))
        if source.max > dtype.max:
            top = source._numpy.type(dtype.max)
            if top.item() > dtype.max:  # rounded up, as 2**31 - 1 is in float32, so it would wrap
                top = np.nextafter(top, 0)
            value = apply("Minimum", value, convert(top, source, "max"))
        return cast(value, dtype, scope)


def _caster(dtype: DType, label: str) -> Callable[..., Any]:
    def function(x: Any, name: str | None = label) -> Any:
        return cast(x, dtype, name)

    return documented(function, label, f"`x` as {dtype.name}.")


to_float = _caster(dtypes.float32, "ToFloat")
to_double = _caster(dtypes.float64, "ToDouble")
to_int32 = _caster(dtypes.int32, "ToInt32")
to_int64 = _caster(dtypes.int64, "ToInt64")
to_complex64 = _caster(dtypes.complex64, "ToComplex64")
to_complex128 = _caster(dtypes.complex128, "ToComplex128")


def _complex(xp: Any, real: Array, imag: Array, Tout: DType) -> Any:
    result = xp.empty(xp.broadcast_shapes(real.shape, imag.shape), Tout._numpy)
    result.real, result.imag = real, imag  # not `real + 1j * imag`, which turns an infinity into NaN
    return result


register(OpDef(
    "Complex", ("real", "imag"), broadcast_shape, _complex, outputs=("Tout",),
    dtypes=frozenset({dtypes.float32, dtypes.float64}), attrs={"Tout": attr.type(dtypes.complex64).among(COMPLEX)},
    output_names=("out",), gradient=lambda op, upstream: unbroadcast(op, real(upstream), imag(upstream)),
    allocates=True,
))  # fmt: skip


@dispatching
def complex(real: Any, imag: Any, name: str | None = None) -> Tensor:
    """Complex numbers from their two parts."""
    real, imag = convert(real, name="real"), convert(imag, name="imag")
    is_double = real.dtype.base_dtype is dtypes.float64
    return apply("Complex", real, imag, name=name, Tout=dtypes.complex128 if is_double else dtypes.complex64)


def _part(
    op_type: str, part: Formula, direction: Callable[[Tensor], Any], names: tuple[str, str] = ("input", "output")
) -> None:
    """Register a real function of a complex number, which grows fastest along `direction(x)`."""

    def kernel(xp: Any, x: Array, Tout: DType) -> Any:
        return part(xp, x).astype(Tout._numpy, copy=False)

    register(OpDef(
        op_type, names[:1], first_shape, kernel, outputs=("Tout",), dtypes=COMPLEX,
        attrs={"Tout": attr.type(dtypes.float32).among(dtypes.FLOAT)}, output_names=names[1:], self_checking=True,
        gradient=lambda op, upstream: (cast(upstream, op.inputs[0].dtype) * direction(op.inputs[0]),),
    ))  # fmt: skip


_part("Real", lambda xp, x: x.real, lambda x: 1)
_part("Imag", lambda xp, x: x.imag, lambda x: 1j)
_part("Angle", lambda xp, x: xp.angle(x), lambda x: 1j / conj(x))
_part(
    "ComplexAbs", lambda xp, x: xp.abs(x), lambda x: apply("DivNoNan", x, cast(elementary.abs(x), x.dtype)), ("x", "y")
)
elementwise("Conj", ("input",), COMPLEX, lambda m, x: m.conj(x), lambda up, x, y: conj(up), output_name="output")


def _of_number(op_type: str, value: Any, name: str | None, of_real: Callable[[Tensor], Tensor]) -> Tensor:
    with name_scope(name, op_type, [value]) as scope:
        x = convert(value, name="input")
        return apply(op_type, x, name=scope, Tout=x.dtype.real_dtype) if x.dtype.is_complex else of_real(x)


@dispatching
def real(input: Any, name: str | None = None) -> Tensor:
    """The real part."""
    return _of_number("Real", input, name, lambda x: x)


@dispatching
def imag(input: Any, name: str | None = None) -> Tensor:
    """The imaginary part."""
    return _of_number("Imag", input, name, constants.zeros_like)


@dispatching
def angle(input: Any, name: str | None = None) -> Tensor:
    """The argument of a complex number. As in TensorFlow 1, it is 0 for a tensor of a real dtype."""
    return _of_number("Angle", input, name, constants.zeros_like)


@dispatching
def conj(x: Any, name: str | None = None) -> Tensor:
    """The complex conjugate."""
    if declared_dtype(x) is dtypes.string:
        raise TypeError(f"tf.conj needs numbers, not {x!r}.")
    if isinstance(x, Tensor) and not x.dtype.is_complex:
        return x
    with name_scope(name, "Conj", [x]) as scope:
        tensor = convert(x, name="x")
        return apply("Conj", tensor, name=scope) if tensor.dtype.is_complex else tensor
