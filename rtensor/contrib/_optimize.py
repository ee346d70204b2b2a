"""A training step in one call."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import Any

from rtensor import summary, train
from rtensor._engine.core.conversion import is_tensor_like
from rtensor._engine.core.scopes import GraphKeys, get_collection
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import clipping, random, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.dependencies import after
from rtensor._engine.ops.indexed_slices import IndexedSlices
from rtensor._engine.variables.initializers import Constant
from rtensor._engine.variables.scopes import get_variable, variable_scope

OPTIMIZER_CLS_NAMES: dict[str, Callable[..., Any]] = {
    "Adagrad": train.AdagradOptimizer,
    "Adam": train.AdamOptimizer,
    "Ftrl": train.FtrlOptimizer,
    "Momentum": functools.partial(train.MomentumOptimizer, momentum=0.9),
    "RMSProp": train.RMSPropOptimizer,
    "SGD": train.GradientDescentOptimizer,
}
OPTIMIZER_SUMMARIES = ["learning_rate", "loss", "gradients", "gradient_norm", "global_gradient_norm"]

_Pairs = list[tuple[Any, Any]]  # of a gradient and its variable


def _rate(learning_rate: Any) -> Any:
    if learning_rate is None or (is_tensor_like(learning_rate) and convert(learning_rate)._dims == ()):
        return learning_rate
    if not isinstance(learning_rate, float) or learning_rate < 0:
        raise ValueError(f"learning_rate must be a scalar tensor or a float of 0.0 or more, not {learning_rate!r}.")
    return get_variable("learning_rate", [], initializer=Constant(learning_rate), trainable=False)


def _optimizer(given: Any, rate: Any) -> Any:
    if isinstance(given, str | type) and rate is None:
        raise ValueError(f"The optimizer {given!r} needs a learning_rate.")
    maker = OPTIMIZER_CLS_NAMES.get(given) if isinstance(given, str) else given
    optimizer = maker(*[rate] * (rate is not None)) if callable(maker) else maker
    if not isinstance(optimizer, train.Optimizer):
        raise ValueError(
            f"optimizer must be or make an Optimizer, or be in {list(OPTIMIZER_CLS_NAMES)}, but is {given!r}."
        )
    return optimizer


def multiply_gradients(pairs: _Pairs, multipliers: Any) -> _Pairs:
    """`multipliers` has factors for some variables, by variable or by name."""

    def scaled(gradient: Any, factor: Any) -> Any:
        if isinstance(gradient, IndexedSlices) and factor is not None:
            return IndexedSlices(gradient.values * factor, gradient.indices, gradient.dense_shape)
        return gradient if factor is None else gradient * factor

    def factor(variable: Any) -> Any:
        return next(
            (multipliers[key] for key in (variable, variable.name, variable.op.name) if key in multipliers), None
        )

    return [(scaled(gradient, factor(variable)), variable) for gradient, variable in pairs]


def _clipped(pairs: _Pairs, clip: Any) -> _Pairs:
    if callable(clip):
        return list(clip(pairs))
    gradients, variables = zip(*pairs, strict=True)
    return list(zip(clipping.clip_by_global_norm(gradients, clip)[0], variables, strict=True))


def summarize_gradients(pairs: _Pairs, wanted: Iterable[str]) -> None:
    for gradient, variable in pairs:
        values, label = getattr(gradient, "values", gradient), variable.name.replace(":", "_")
        if "gradients" in wanted:
            summary.histogram(f"gradients/{label}", values)
        if "gradient_norm" in wanted:
            summary.scalar(f"gradient_norm/{label}", clipping.global_norm([values]))


def optimize_loss(
    loss: Any,
    global_step: Any,
    learning_rate: Any,
    optimizer: Any,
    gradient_noise_scale: Any = None,
    gradient_multipliers: Any = None,
    clip_gradients: Any = None,
    learning_rate_decay_fn: Any = None,
    update_ops: Any = None,
    variables: Any = None,
    name: str | None = None,
    summaries: Any = None,
    colocate_gradients_with_ops: bool = False,
    increment_global_step: bool = True,
) -> Tensor:
    """The loss, as a tensor that runs `update_ops` and takes a step of training.

    `optimizer` is an `Optimizer`, a function from the rate to one, or a name in `OPTIMIZER_CLS_NAMES`.
    `clip_gradients` is a limit for the global norm, or a function of the pairs of gradient and variable.
    """
    loss, step = convert(loss), train.get_global_step() if global_step is None else global_step
    loss.shape.assert_has_rank(0)
    wanted = {"loss", "learning_rate", "global_gradient_norm"} if summaries is None else set(summaries)
    if unknown := wanted - set(OPTIMIZER_SUMMARIES):
        raise ValueError(f"summaries must be among {OPTIMIZER_SUMMARIES}, but include {sorted(unknown)}.")

    def summarize_norm(label: str) -> None:
        if wanted & {"global_gradient_norm", "gradient_norm"}:
            summary.scalar(f"global_norm/{label}", clipping.global_norm([gradient for gradient, _ in pairs]))

    with variable_scope(name, "OptimizeLoss", [loss, step]):
        if updates := get_collection(GraphKeys.UPDATE_OPS) if update_ops is None else update_ops:
            loss = after(updates, loss)
        rate = _rate(learning_rate)
        if rate is not None and learning_rate_decay_fn is not None:
            if step is None:
                raise ValueError("learning_rate_decay_fn needs a global_step.")
            rate = learning_rate_decay_fn(rate, step)
            if "learning_rate" in wanted:
                summary.scalar("learning_rate", rate)
        trainer = _optimizer(optimizer, rate)
        found = trainer.compute_gradients(loss, variables, colocate_gradients_with_ops=colocate_gradients_with_ops)
        if not (pairs := [pair for pair in found if pair[0] is not None]):
            raise ValueError("The loss has no gradient for any variable.")
        if gradient_noise_scale is not None:
            pairs = [
                (convert(dx) + random.truncated_normal(shapes.shape(x)) * gradient_noise_scale, x) for dx, x in pairs
            ]
        pairs = multiply_gradients(pairs, gradient_multipliers or {})
        summarize_norm("gradient_norm")
        if clip_gradients is not None:
            pairs = _clipped(pairs, clip_gradients)
            summarize_norm("clipped_gradient_norm")
        if "loss" in wanted:
            summary.scalar("loss", loss)
        summarize_gradients(pairs, wanted)
        update = trainer.apply_gradients(pairs, global_step=step if increment_global_step else None, name="train")
        return after([update], loss)
