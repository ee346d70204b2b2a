"""What VGG, AlexNet and OverFeat share: a stack of convolutions, and three dense layers written as convolutions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rtensor._engine.ops.activations import relu
from rtensor._engine.ops.elementwise import documented
from rtensor._engine.ops.shapes import squeeze
from rtensor._engine.variables.initializers import constant_initializer, truncated_normal_initializer
from rtensor._engine.variables.scopes import variable_scope
from rtensor.contrib import layers
from rtensor.contrib._arg_scope import arg_scope

Network = Callable[..., tuple[Any, dict[str, Any]]]
#: For the dense layers of AlexNet and OverFeat.
DENSE_DEFAULTS = {
    "weights_initializer": truncated_normal_initializer(0.0, 0.005),
    "biases_initializer": constant_initializer(0.1),
}


def plain_defaults(weight_decay: float, biases: Any) -> Any:
    """The defaults of their layers, for `arg_scope`."""
    with (
        arg_scope(
            [layers.conv2d, layers.fully_connected],
            activation_fn=relu,
            weights_regularizer=layers.l2_regularizer(weight_decay),
            biases_initializer=biases,
        ),
        arg_scope([layers.conv2d], padding="SAME"),
        arg_scope([layers.max_pool2d], padding="VALID") as defaults,
    ):
        return defaults


def classifier(
    name: str,
    features: Callable[[Any], Any],
    side: int,
    dense: dict[str, Any],
    last: dict[str, Any],
    width: int = 4096,
    image_side: int = 224,
) -> Network:
    """`features` gives maps of this `side`. `dense` has defaults for the three last layers, and `last` for the last."""

    def build(
        inputs: Any,
        num_classes: int = 1000,
        is_training: Any = True,
        dropout_keep_prob: Any = 0.5,
        spatial_squeeze: bool = True,
        scope: Any = name,
    ) -> tuple[Any, dict[str, Any]]:
        with variable_scope(scope, name, [inputs]) as opened:
            key = f"{opened.original_name_scope}_end_points"
            with arg_scope([layers.conv2d, layers.max_pool2d], outputs_collections=key):
                net = layers.conv2d(features(inputs), width, side, padding="VALID", scope="fc6", **dense)
                net = layers.dropout(net, dropout_keep_prob, is_training=is_training, scope="dropout6")
                net = layers.conv2d(net, 4096, 1, scope="fc7", **dense)
                net = layers.dropout(net, dropout_keep_prob, is_training=is_training, scope="dropout7")
                linear = {"activation_fn": None, "normalizer_fn": None}
                net = layers.conv2d(net, num_classes, 1, scope="fc8", **dense | linear | last)
            end_points = layers.utils.convert_collection_to_dict(key)
            if spatial_squeeze:
                net = end_points[f"{opened.name}/fc8"] = squeeze(net, [1, 2], "fc8/squeezed")
            return net, end_points

    vars(build)["default_image_size"] = image_side
    return documented(build, name, f"The logits of images of side {image_side}, and the output of each layer by name.")
