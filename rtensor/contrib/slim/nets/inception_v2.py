"""Inception with batch normalisation (Ioffe and Szegedy, 2015)."""

from collections.abc import Callable
from typing import Any

from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.variables.initializers import truncated_normal_initializer
from rtensor._engine.variables.scopes import variable_scope
from rtensor.contrib import layers
from rtensor.contrib._arg_scope import arg_scope
from rtensor.contrib.slim.nets._inceptions import (
    Built,
    body,
    defaults,
    finished,
    logits_of,
    pooled,
    single,
    thinning,
)

__all__ = ["inception_v2", "inception_v2_arg_scope", "inception_v2_base"]


def _mixed(a: int, b: int, c: int, d: int, e: int, f: int, pool: str = "Avg") -> str:
    middle = f"0a_1x1:{b}~0.09 0b_3x3:{c} | 0a_1x1:{d}~0.09 0b_3x3:{e} 0c_3x3:{e}"
    return f"0a_1x1:{a} | {middle} | {pool}Pool_0a_3x3 0b_1x1:{f}~0.1"


def _halving(a: int, b: int, c: int) -> str:
    return f"0a_1x1:128~0.09 1a_3x3:{a}/2 | 0a_1x1:{b}~0.09 0b_3x3:{c} 1a_3x3:{c}/2 | MaxPool_1a_3x3/2"


#: The first layer, which is separable, comes before these.
_FIRST, _TABLE = "Conv2d_1a_7x7", {
    **single("MaxPool_2a_3x3/2", "2b_1x1:64~0.1", "2c_3x3:192", "MaxPool_3a_3x3/2"),
    "Mixed_3b": _mixed(64, 64, 64, 64, 96, 32),
    "Mixed_3c": _mixed(64, 64, 96, 64, 96, 64),
    "Mixed_4a": _halving(160, 64, 96),
    "Mixed_4b": _mixed(224, 64, 96, 96, 128, 128),
    "Mixed_4c": _mixed(192, 96, 128, 96, 128, 128),
    "Mixed_4d": _mixed(160, 128, 160, 128, 160, 96),
    "Mixed_4e": _mixed(96, 128, 192, 160, 192, 96),
    "Mixed_5a": _halving(192, 192, 256),
    "Mixed_5b": _mixed(352, 192, 320, 160, 224, 128),
    "Mixed_5c": _mixed(352, 192, 320, 192, 224, 128, "Max"),
}  # fmt: skip


def inception_v2_base(
    inputs: Any, final_endpoint: str = "Mixed_5c", min_depth: int = 16, depth_multiplier: float = 1.0, scope: Any = None
) -> Built:
    """The features at `final_endpoint`, and those at each end point up to it."""
    depth, initializer = thinning(depth_multiplier, min_depth), truncated_normal_initializer(0.0, 1.0)
    with variable_scope(scope, "InceptionV2", [inputs]):
        copies = min(depth(64) // 3, 8)
        first = layers.separable_conv2d(
            inputs, depth(64), 7, copies, 2, "SAME", weights_initializer=initializer, scope=_FIRST
        )
        net, end_points = (first, {}) if final_endpoint == _FIRST else body(first, _TABLE, final_endpoint, depth)
        return net, {_FIRST: first} | end_points


def inception_v2(
    inputs: Any,
    num_classes: int = 1000,
    is_training: Any = True,
    dropout_keep_prob: Any = 0.8,
    min_depth: int = 16,
    depth_multiplier: float = 1.0,
    prediction_fn: Callable[..., Any] = layers.softmax,
    spatial_squeeze: bool = True,
    reuse: Any = None,
    scope: Any = "InceptionV2",
) -> Built:
    """The logits of images of 224 by 224, and the end points."""
    with (
        variable_scope(scope, "InceptionV2", [inputs], reuse=reuse) as opened,
        arg_scope([layers.batch_norm, layers.dropout], is_training=is_training),
    ):
        net, end_points = inception_v2_base(inputs, "Mixed_5c", min_depth, depth_multiplier, opened)
        with variable_scope("Logits"):
            logits = logits_of(pooled(net, 7, dropout_keep_prob), num_classes, "Conv2d_1c_1x1", spatial_squeeze)
        return finished(logits, end_points, prediction_fn)


def inception_v2_arg_scope(weight_decay: float = 0.00004, batch_norm_var_collection: str = "moving_vars") -> Any:
    """The defaults of the network's layers, for `arg_scope`."""
    return defaults(weight_decay, batch_norm_var_collection)


vars(inception_v2)["default_image_size"] = 224
declare_names(__name__)
