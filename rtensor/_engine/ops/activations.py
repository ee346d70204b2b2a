"""Activation functions. Each has a companion op, such as ReluGrad, that scales a gradient by its slope."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.attr import Attr
from rtensor._engine.core.conversion import is_tensor_like
from rtensor._engine.core.dispatch import dispatching
from rtensor._engine.core.dtypes import FLOAT, REAL, DType
from rtensor._engine.core.opdef import OpDef, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import ForeignValue
from rtensor._engine.ops import casts, dependencies, elementary, joining, logic
from rtensor._engine.ops.build import apply, convert
from rtensor._engine.ops.elementwise import Formula, Gradients
from rtensor._engine.ops.shape_rules import equal_shapes, first_shape

_SELU_SCALE = 1.0507009873554805
_SELU_FLOOR = 1.7580993408473768  # minus the value at -inf


def _activation(
    op_type: str,
    allowed: frozenset[DType],
    formula: Formula,
    scaled: Formula,
    *,
    reads: str = "features",
    from_result: bool = False,
    curvature: Callable[[Tensor, Tensor], Tensor] | None = None,
    **attrs: Attr,
) -> None:
    """Register `y = formula(m, x)`, and its gradient op `scaled(m, upstream, v)`.

    `v` is x, or y with `from_result`; the gradient op calls it `reads`. `curvature(weight, v)` is `weight` times the
    derivative of the slope by `v`. A function that is linear between its kinks has none.
    """

    def scale(op: Operation, upstream: Tensor, value: Tensor) -> Tensor:
        return apply(f"{op_type}Grad", upstream, value, **{key: op.get_attr(key) for key in attrs})

    def gradient(op: Operation, upstream: Tensor) -> Gradients:
        return (scale(op, upstream, op.outputs[0] if from_result else op.inputs[0]),)

    def second_gradient(op: Operation, upstream: Tensor) -> Gradients:
        first, value = op.inputs
        bend = apply("ZerosLike", value) if curvature is None else curvature(upstream * first, value)
        return scale(op, upstream, value), bend

    shared: dict[str, Any] = {"dtypes": allowed, "attrs": attrs, "allocates": True}
    register(OpDef(
        op_type, ("features",), first_shape, formula, output_names=("activations",), scalar=formula, gradient=gradient,
        **shared,
    ))  # fmt: skip
    register(OpDef(
        f"{op_type}Grad", ("gradients", reads), equal_shapes, scaled, output_names=("backprops",), scalar=scaled,
        gradient=second_gradient, **shared,
    ))  # fmt: skip


def _masked(m: Any, x: Any, is_kept: Any) -> Any:
    """`x` times 1 or 0, which keeps a NaN as TensorFlow does. On arrays it is also far quicker than `where`."""
    return x * (m.cast(is_kept, x.dtype) if isinstance(x.dtype, DType) else is_kept)


def _below_zero(weight: Tensor, y: Tensor) -> Tensor:
    return logic.where_v2(y < 0, weight, 0)


# fmt: off
_activation("Relu", REAL, lambda m, x: m.maximum(x, 0), lambda m, up, y: _masked(m, up, y > 0), from_result=True)
_activation("Relu6", REAL, lambda m, x: m.minimum(m.maximum(x, 0), 6),
            lambda m, up, y: _masked(m, up, (y > 0) & (y < 6)), from_result=True)
_activation("LeakyRelu", FLOAT, lambda m, x, alpha: m.where(x > 0, x, x * alpha),
            lambda m, up, x, alpha: m.where(x > 0, up, up * alpha), alpha=attr.float(0.2))
_activation("Elu", FLOAT, lambda m, x: m.where(x < 0, m.expm1(x), x),
            lambda m, up, y: up * (m.minimum(y, 0) + 1), reads="outputs", from_result=True, curvature=_below_zero)
_activation("Selu", FLOAT, lambda m, x: m.where(x < 0, _SELU_FLOOR * m.expm1(x), _SELU_SCALE * x),
            lambda m, up, y: up * m.where(y < 0, y + _SELU_FLOOR, _SELU_SCALE),
            reads="outputs", from_result=True, curvature=_below_zero)
_activation("Softplus", FLOAT, lambda m, x: m.maximum(x, 0) + m.log1p(m.exp(-m.abs(x))),
            lambda m, up, x: up / (1 + m.exp(-x)),
            curvature=lambda weight, x: weight * elementary.sigmoid(x) * elementary.sigmoid(-x))
_activation("Softsign", FLOAT, lambda m, x: x / (1 + m.abs(x)), lambda m, up, x: up / m.square(1 + m.abs(x)),
            curvature=lambda weight, x: -2 * weight * elementary.sign(x) / (1 + elementary.abs(x)) ** 3)
# fmt: on


def relu(features: Any, name: str | None = None) -> Tensor:
    """`max(features, 0)`."""
    return apply("Relu", features, name=name)


def relu6(features: Any, name: str | None = None) -> Tensor:
    """`features`, clipped to [0, 6]."""
    return apply("Relu6", features, name=name)


def leaky_relu(features: Any, alpha: Any = 0.2, name: str | None = None) -> Tensor:
    """`features` above 0, and `alpha * features` below. Integers become float32."""
    if is_tensor_like(alpha):
        raise TypeError(f"leaky_relu needs a number for alpha, not {alpha!r}. Use tf.maximum(x, alpha * x).")
    with name_scope(name, "LeakyRelu", [features]) as scope:
        features = convert(features, name="features")
        if features.dtype.is_integer:
            features = casts.cast(features, dtypes.float32)
        slope = float(alpha if isinstance(alpha, ForeignValue) else np.float32(alpha))  # type: ignore[arg-type]
        return apply("LeakyRelu", features, name=scope, alpha=slope)


def crelu(features: Any, name: str | None = None, axis: Any = -1) -> Tensor:
    """The relu of `features` and that of `-features`, joined along `axis`."""
    with name_scope(name, "CRelu", [features]) as scope:
        features = convert(features, name="features")
        return relu(joining.concat([features, -features], axis, scope))


def elu(features: Any, name: str | None = None) -> Tensor:
    """`features` above 0, and `exp(features) - 1` below."""
    return apply("Elu", features, name=name)


def selu(features: Any, name: str | None = None) -> Tensor:
    """`elu`, with each side scaled so that layers keep a mean of 0 and a variance of 1."""
    return apply("Selu", features, name=name)


def softplus(features: Any, name: str | None = None) -> Tensor:
    """`log(1 + exp(features))`, without overflow."""
    return apply("Softplus", features, name=name)


def softsign(features: Any, name: str | None = None) -> Tensor:
    """`features / (1 + abs(features))`."""
    return apply("Softsign", features, name=name)


def swish(features: Any) -> Tensor:
    """`features * sigmoid(features)`."""
    features = convert(features, name="features")
    product = features * elementary.sigmoid(features)
    dependencies.identity(product)  # seeds depend on making the ops that TensorFlow's custom gradient leaves here
    return dependencies.identity_n([product])[0]


@dispatching
def log_sigmoid(x: Any, name: str | None = None) -> Tensor:
    """`log(sigmoid(x))`, finite wherever `x` is."""
    with name_scope(name, "LogSigmoid", [x]) as scope:
        return apply("Neg", softplus(-convert(x, name="x")), name=scope)
