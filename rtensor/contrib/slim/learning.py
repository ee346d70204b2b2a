"""`tf.contrib.slim.learning`: the op that takes a step of training, and the loop around it."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.core.respelling import respelled
from rtensor._engine.core.scopes import GraphKeys, add_to_collection, get_collection, name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import clipping, finiteness
from rtensor._engine.ops.dependencies import after
from rtensor.contrib import _optimize
from rtensor.contrib.slim._loop import train, train_step
from rtensor.train.steps import get_or_create_global_step

__all__ = ["clip_gradient_norms", "create_train_op", "multiply_gradients", "train", "train_step"]

#: As `global_step`: the graph's own.
_THE_GRAPHS = 0

multiply_gradients = respelled(_optimize.multiply_gradients, "grads_and_vars:pairs gradient_multipliers:multipliers")


def clip_gradient_norms(gradients_to_variables: Any, max_norm: Any) -> list[tuple[Any, Any]]:
    """Limit the norm of each gradient by itself."""
    return [(dx if dx is None else clipping.clip_by_norm(dx, max_norm), x) for dx, x in gradients_to_variables]


def create_train_op(
    total_loss: Any,
    optimizer: Any,
    global_step: Any = _THE_GRAPHS,
    update_ops: Any = None,
    variables_to_train: Any = None,
    clip_gradient_norm: float = 0,
    summarize_gradients: bool = False,
    gate_gradients: int = 1,
    aggregation_method: Any = None,
    colocate_gradients_with_ops: bool = False,
    gradient_multipliers: Any = None,
    check_numerics: bool = True,
) -> Tensor:
    """The loss, as a tensor that runs `update_ops`, by default the graph's, and takes a step of training."""
    step = get_or_create_global_step() if type(global_step) is int and global_step == _THE_GRAPHS else global_step
    loss = after(get_collection(GraphKeys.UPDATE_OPS) if update_ops is None else list(update_ops), total_loss)
    found = optimizer.compute_gradients(
        loss,
        variables_to_train,
        gate_gradients=gate_gradients,
        aggregation_method=aggregation_method,
        colocate_gradients_with_ops=colocate_gradients_with_ops,
    )
    pairs = multiply_gradients([pair for pair in found if pair[0] is not None], gradient_multipliers or {})
    if clip_gradient_norm > 0:
        pairs = clip_gradient_norms(pairs, clip_gradient_norm)
    if summarize_gradients:
        _optimize.summarize_gradients(pairs, {"gradients", "gradient_norm"})
    update = optimizer.apply_gradients(pairs, global_step=step)
    with name_scope("train_op"):
        checked = finiteness.check_numerics(loss, "LossTensor is inf or nan") if check_numerics else loss
        train_op = after([update], checked)
    add_to_collection(GraphKeys.TRAIN_OP, train_op)
    return train_op


declare_names(__name__)
