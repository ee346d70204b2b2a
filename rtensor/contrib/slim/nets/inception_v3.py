"""Inception with factorised convolutions (Szegedy and others, 2015)."""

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
    window_within,
)

__all__ = ["inception_v3", "inception_v3_arg_scope", "inception_v3_base"]


def _fine(pooled_depth: int, second: str = "0a_1x1:48 0b_5x5:64") -> str:
    return f"0a_1x1:64 | {second} | 0a_1x1:64 0b_3x3:96 0c_3x3:96 | AvgPool_0a_3x3 0b_1x1:{pooled_depth}"


def _middling(n: int) -> str:
    third = f"0a_1x1:{n} 0b_7x1:{n} 0c_1x7:{n} 0d_7x1:{n} 0e_1x7:192"
    return f"0a_1x1:192 | 0a_1x1:{n} 0b_1x7:{n} 0c_7x1:192 | {third} | AvgPool_0a_3x3 0b_1x1:192"


def _coarse(odd_name: str) -> str:
    third = "0a_1x1:448 0b_3x3:384 0c_1x3:384+0d_3x1:384"
    return f"0a_1x1:320 | 0a_1x1:384 0b_1x3:384+{odd_name}_3x1:384 | {third} | AvgPool_0a_3x3 0b_1x1:192"


_TABLE = {
    **single("1a_3x3:32/2!", "2a_3x3:32!", "2b_3x3:64", "MaxPool_3a_3x3/2!"),
    **single("3b_1x1:80!", "4a_3x3:192!", "MaxPool_5a_3x3/2!"),
    "Mixed_5b": _fine(32),
    "Mixed_5c": _fine(64, "0b_1x1:48 Conv_1_0c_5x5:64"),
    "Mixed_5d": _fine(64),
    "Mixed_6a": "1a_1x1=3x3:384/2! | 0a_1x1:64 0b_3x3:96 1a_1x1=3x3:96/2! | MaxPool_1a_3x3/2!",
    "Mixed_6b": _middling(128),
    "Mixed_6c": _middling(160),
    "Mixed_6d": _middling(160),
    "Mixed_6e": _middling(192),
    "Mixed_7a": "0a_1x1:192 1a_3x3:320/2! | 0a_1x1:192 0b_1x7:192 0c_7x1:192 1a_3x3:192/2! | MaxPool_1a_3x3/2!",
    "Mixed_7b": _coarse("0b"),
    "Mixed_7c": _coarse("0c"),
}


def inception_v3_base(
    inputs: Any, final_endpoint: str = "Mixed_7c", min_depth: int = 16, depth_multiplier: float = 1.0, scope: Any = None
) -> Built:
    """The features at `final_endpoint`, and those at each end point up to it."""
    with variable_scope(scope, "InceptionV3", [inputs]):
        return body(inputs, _TABLE, final_endpoint, thinning(depth_multiplier, min_depth))


def _side_logits(net: Any, classes: int, depth: Callable[[int], int], squeezes: bool) -> Any:
    first, last = (truncated_normal_initializer(0.0, deviation) for deviation in (0.01, 0.001))
    net = layers.avg_pool2d(net, 5, 3, "VALID", scope="AvgPool_1a_5x5")
    net = layers.conv2d(net, depth(128), 1, scope="Conv2d_1b_1x1")
    rows, columns = window = window_within(net, 5)
    net = layers.conv2d(
        net, depth(768), window, 1, "VALID", weights_initializer=first, scope=f"Conv2d_2a_{rows}x{columns}"
    )
    return logits_of(net, classes, "Conv2d_2b_1x1", squeezes, weights_initializer=last)


def inception_v3(
    inputs: Any,
    num_classes: int = 1000,
    is_training: Any = True,
    dropout_keep_prob: Any = 0.8,
    min_depth: int = 16,
    depth_multiplier: float = 1.0,
    prediction_fn: Callable[..., Any] = layers.softmax,
    spatial_squeeze: bool = True,
    reuse: Any = None,
    scope: Any = "InceptionV3",
) -> Built:
    """The logits of images of 299 by 299, and the end points, among which "AuxLogits" is from a second head."""
    depth = thinning(depth_multiplier, min_depth)
    with (
        variable_scope(scope, "InceptionV3", [inputs], reuse=reuse) as opened,
        arg_scope([layers.batch_norm, layers.dropout], is_training=is_training),
    ):
        net, end_points = inception_v3_base(inputs, "Mixed_7c", min_depth, depth_multiplier, opened)
        with variable_scope("AuxLogits"):
            end_points["AuxLogits"] = _side_logits(end_points["Mixed_6e"], num_classes, depth, spatial_squeeze)
        with variable_scope("Logits"):
            net = end_points["PreLogits"] = pooled(net, 8, dropout_keep_prob)
            logits = logits_of(net, num_classes, "Conv2d_1c_1x1", spatial_squeeze)
        return finished(logits, end_points, prediction_fn)


def inception_v3_arg_scope(
    weight_decay: float = 0.00004,
    batch_norm_var_collection: str = "moving_vars",
    batch_norm_decay: float = 0.9997,
    batch_norm_epsilon: float = 0.001,
    updates_collections: Any = "update_ops",
    use_fused_batchnorm: bool = True,
) -> Any:
    """The defaults of the network's layers, for `arg_scope`."""
    settings: dict[str, Any] = {"decay": batch_norm_decay, "epsilon": batch_norm_epsilon, "fused": use_fused_batchnorm}
    return defaults(weight_decay, batch_norm_var_collection, updates_collections=updates_collections, **settings)


vars(inception_v3)["default_image_size"] = 299
declare_names(__name__)
