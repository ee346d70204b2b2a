"""A ResNet of either version. They differ in their units, and in whether those start or end with the activation."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from rtensor._engine.ops.activations import relu
from rtensor._engine.ops.elementwise import documented
from rtensor._engine.ops.reductions import reduce_mean
from rtensor._engine.variables.scopes import variable_scope
from rtensor.contrib import layers
from rtensor.contrib._arg_scope import arg_scope
from rtensor.contrib.slim.nets.resnet_utils import Block, conv2d_same, stack_blocks_dense

#: The arguments of a convolution with neither normalisation nor activation.
LINEAR: dict[str, Any] = {"activation_fn": None, "normalizer_fn": None}
#: For each depth, the number of units in each of the four blocks.
_UNITS = {50: (3, 4, 6, 3), 101: (3, 4, 23, 3), 152: (3, 8, 36, 3), 200: (3, 24, 36, 3)}


@dataclass(frozen=True)
class Version:
    name: str
    unit: Callable[..., Any]
    activates_first: bool

    def block(self, scope: str, base_depth: int, num_units: int, stride: int) -> Block:
        """A block of bottleneck units, of which the last has the stride."""
        depths = {"depth": 4 * base_depth, "depth_bottleneck": base_depth}
        return Block(scope, self.unit, [depths | {"stride": each} for each in [1] * (num_units - 1) + [stride]])

    def network(
        self,
        inputs: Any,
        blocks: Sequence[Block],
        num_classes: int | None = None,
        is_training: Any = True,
        global_pool: bool = True,
        output_stride: int | None = None,
        include_root_block: bool = True,
        reuse: Any = None,
        scope: Any = None,
    ) -> tuple[Any, dict[str, Any]]:
        """The logits, or without `num_classes` the features; and the output of each layer by name."""
        if include_root_block and output_stride is not None:
            if output_stride % 4:
                raise ValueError(f"output_stride must be a multiple of 4, not {output_stride}.")
            output_stride //= 4
        with variable_scope(scope, self.name, [inputs], reuse=reuse) as opened:
            key, net = f"{opened.original_name_scope}_end_points", inputs
            with (
                arg_scope([layers.conv2d, self.unit, stack_blocks_dense], outputs_collections=key),
                nullcontext() if is_training is None else arg_scope([layers.batch_norm], is_training=is_training),
            ):
                if include_root_block:
                    with arg_scope([layers.conv2d], **LINEAR if self.activates_first else {}):
                        net = conv2d_same(net, 64, 7, 2, scope="conv1")
                    net = layers.max_pool2d(net, 3, stride=2, scope="pool1")
                net = stack_blocks_dense(net, blocks, output_stride)
                if self.activates_first:
                    net = layers.batch_norm(net, activation_fn=relu, scope="postnorm")
                if global_pool:
                    net = reduce_mean(net, [1, 2], keepdims=True, name="pool5")
                if num_classes is not None:
                    net = layers.conv2d(net, num_classes, 1, scope="logits", **LINEAR)
                end_points = layers.utils.convert_collection_to_dict(key)
                if num_classes is not None:
                    end_points["predictions"] = layers.softmax(net, scope="predictions")
                return net, end_points

    def of_depth(self, depth: int) -> Callable[..., tuple[Any, dict[str, Any]]]:
        name = f"{self.name}_{depth}"

        def build(
            inputs: Any,
            num_classes: int | None = None,
            is_training: Any = True,
            global_pool: bool = True,
            output_stride: int | None = None,
            reuse: Any = None,
            scope: Any = name,
        ) -> tuple[Any, dict[str, Any]]:
            plan = zip((64, 128, 256, 512), _UNITS[depth], (2, 2, 2, 1), strict=True)
            blocks = [self.block(f"block{number}", *sizes) for number, sizes in enumerate(plan, 1)]
            return self.network(
                inputs, blocks, num_classes, is_training, global_pool, output_stride, True, reuse, scope
            )

        return documented(build, name, f"`{self.name}` with {depth} layers.")
