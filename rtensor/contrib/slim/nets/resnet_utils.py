"""The parts that both versions of ResNet are built from."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.core.scopes import GraphKeys
from rtensor._engine.ops.activations import relu
from rtensor._engine.ops.joining import pad
from rtensor._engine.variables.scopes import variable_scope
from rtensor.contrib import layers
from rtensor.contrib._arg_scope import add_arg_scope, arg_scope

__all__ = ["Block", "conv2d_same", "resnet_arg_scope", "stack_blocks_dense", "subsample"]


class Block(NamedTuple):
    """A run of units: `unit_fn` makes one for each dictionary of `args`."""

    scope: str
    unit_fn: Callable[..., Any]
    args: list[dict[str, Any]]


def subsample(inputs: Any, factor: int, scope: Any = None) -> Any:
    """Every `factor`-th row and column."""
    return inputs if factor == 1 else layers.max_pool2d(inputs, 1, factor, scope=scope)


def conv2d_same(inputs: Any, num_outputs: int, kernel_size: int, stride: int, rate: int = 1, scope: Any = None) -> Any:
    """A "SAME" convolution of stride 1, subsampled. Unlike "SAME" with a stride, it pads alike for any size."""
    if stride == 1:
        return layers.conv2d(inputs, num_outputs, kernel_size, stride=1, padding="SAME", rate=rate, scope=scope)
    total = (kernel_size - 1) * rate
    margins = [total // 2, total - total // 2]
    padded = pad(inputs, [[0, 0], margins, margins, [0, 0]])
    return layers.conv2d(padded, num_outputs, kernel_size, stride=stride, padding="VALID", rate=rate, scope=scope)


@add_arg_scope
def stack_blocks_dense(
    net: Any, blocks: Iterable[Block], output_stride: float | None = None, outputs_collections: Any = None
) -> Any:
    """The blocks in turn. Once the strides multiply to `output_stride`, later ones become dilations."""
    stride = rate = 1
    for block in blocks:
        with variable_scope(block.scope, "block", [net]) as scope:
            for number, unit in enumerate(block.args, 1):
                with variable_scope(f"unit_{number}", values=[net]):
                    if stride == output_stride:
                        net = block.unit_fn(net, rate=rate, **unit | {"stride": 1})
                        rate *= unit.get("stride", 1)
                    else:
                        net = block.unit_fn(net, rate=1, **unit)
                        stride *= unit.get("stride", 1)
            net = layers.utils.collect_named_outputs(outputs_collections, scope.name, net)
    if output_stride not in (None, stride):
        raise ValueError(f"The target output_stride cannot be reached: the blocks' strides multiply to {stride}.")
    return net


def resnet_arg_scope(
    weight_decay: float = 0.0001,
    batch_norm_decay: float = 0.997,
    batch_norm_epsilon: float = 1e-5,
    batch_norm_scale: bool = True,
) -> Any:
    """The defaults of ResNet's layers, for `arg_scope`."""
    normalization = {
        "decay": batch_norm_decay,
        "epsilon": batch_norm_epsilon,
        "scale": batch_norm_scale,
        "updates_collections": GraphKeys.UPDATE_OPS,
    }
    with (
        arg_scope(
            [layers.conv2d],
            weights_regularizer=layers.l2_regularizer(weight_decay),
            weights_initializer=layers.variance_scaling_initializer(),
            activation_fn=relu,
            normalizer_fn=layers.batch_norm,
            normalizer_params=normalization,
        ),
        arg_scope([layers.batch_norm], **normalization),
        arg_scope([layers.max_pool2d], padding="SAME") as defaults,
    ):
        return defaults


declare_names(__name__)
