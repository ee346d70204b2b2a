"""GoogLeNet (Szegedy and others, 2014)."""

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
    single,
)

__all__ = ["inception_v1", "inception_v1_arg_scope", "inception_v1_base"]


def _mixed(a: int, b: int, c: int, d: int, e: int, f: int, odd_name: str = "0b") -> str:
    return f"0a_1x1:{a} | 0a_1x1:{b} 0b_3x3:{c} | 0a_1x1:{d} {odd_name}_3x3:{e} | MaxPool_0a_3x3 0b_1x1:{f}"


_TABLE = {
    **single("1a_7x7:64/2", "MaxPool_2a_3x3/2", "2b_1x1:64", "2c_3x3:192", "MaxPool_3a_3x3/2"),
    "Mixed_3b": _mixed(64, 96, 128, 16, 32, 32),
    "Mixed_3c": _mixed(128, 128, 192, 32, 96, 64),
    **single("MaxPool_4a_3x3/2"),
    "Mixed_4b": _mixed(192, 96, 208, 16, 48, 64),
    "Mixed_4c": _mixed(160, 112, 224, 24, 64, 64),
    "Mixed_4d": _mixed(128, 128, 256, 24, 64, 64),
    "Mixed_4e": _mixed(112, 144, 288, 32, 64, 64),
    "Mixed_4f": _mixed(256, 160, 320, 32, 128, 128),
    **single("MaxPool_5a_2x2/2"),
    "Mixed_5b": _mixed(256, 160, 320, 32, 128, 128, "0a"),
    "Mixed_5c": _mixed(384, 192, 384, 48, 128, 128),
}


def inception_v1_base(inputs: Any, final_endpoint: str = "Mixed_5c", scope: Any = "InceptionV1") -> Built:
    """The features at `final_endpoint`, and those at each end point up to it."""
    initializer = truncated_normal_initializer(0.0, 0.01)
    with variable_scope(scope, "InceptionV1", [inputs]), arg_scope([layers.conv2d], weights_initializer=initializer):
        return body(inputs, _TABLE, final_endpoint)


def inception_v1(
    inputs: Any,
    num_classes: int = 1000,
    is_training: Any = True,
    dropout_keep_prob: Any = 0.8,
    prediction_fn: Callable[..., Any] = layers.softmax,
    spatial_squeeze: bool = True,
    reuse: Any = None,
    scope: Any = "InceptionV1",
) -> Built:
    """The logits of images of 224 by 224, and the end points."""
    with (
        variable_scope(scope, "InceptionV1", [inputs], reuse=reuse) as opened,
        arg_scope([layers.batch_norm, layers.dropout], is_training=is_training),
    ):
        net, end_points = inception_v1_base(inputs, scope=opened)
        with variable_scope("Logits"):
            net = layers.avg_pool2d(net, 7, 1, scope="MaxPool_0a_7x7")
            net = layers.dropout(net, dropout_keep_prob, scope="Dropout_0b")
            return finished(logits_of(net, num_classes, "Conv2d_0c_1x1", spatial_squeeze), end_points, prediction_fn)


def inception_v1_arg_scope(
    weight_decay: float = 0.00004, use_batch_norm: bool = True, batch_norm_var_collection: str = "moving_vars"
) -> Any:
    """The defaults of the network's layers, for `arg_scope`."""
    return defaults(weight_decay, batch_norm_var_collection, use_batch_norm)


vars(inception_v1)["default_image_size"] = 224
declare_names(__name__)
