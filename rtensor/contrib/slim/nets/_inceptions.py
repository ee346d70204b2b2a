"""Building the body of an Inception network from its table, and what the three versions' heads share.

A table has a row for each end point: a layer, or a block of branches with `|` between them. A layer is written
`NAME:DEPTH/STRIDE~DEVIATION`, of which only the name is required. The name ends in the size of the window, unless
`=3x3` follows it, and `Conv2d_` is left out of it. A `!` at the end means VALID padding. `A+B` joins two outputs.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from rtensor._engine.ops.activations import relu
from rtensor._engine.ops.joining import concat
from rtensor._engine.ops.shapes import squeeze
from rtensor._engine.variables.initializers import truncated_normal_initializer
from rtensor._engine.variables.scopes import variable_scope
from rtensor.contrib import layers
from rtensor.contrib._arg_scope import arg_scope

Depth = Callable[[int], int]
Built = tuple[Any, dict[str, Any]]

_LAYER = re.compile(r"(\w+?(\d)x(\d))(?:=(\d)x\d)?(?::(\d+))?(?:/(\d))?(?:~([\d.]+))?(!)?")


def thinning(multiplier: float, least: int) -> Depth:
    if multiplier <= 0:
        raise ValueError(f"depth_multiplier must be greater than zero, not {multiplier}.")
    return lambda depth: max(int(depth * multiplier), least)


def _full_name(name: str) -> str:
    return f"Conv2d_{name}" if name[0].isdigit() else name


def _layer(net: Any, text: str, depth: Depth) -> Any:
    if "+" in text:
        return concat([_layer(net, part, depth) for part in text.split("+")], 3)
    name, rows, columns, side, count, stride, deviation, is_valid = _LAYER.fullmatch(text).groups()  # type: ignore[union-attr]
    window = [int(side or rows), int(side or columns)]
    options: dict[str, Any] = {
        "stride": int(stride or 1),
        "padding": "VALID" if is_valid else "SAME",
        "scope": _full_name(name),
    }
    if not count:
        return (layers.max_pool2d if name.startswith("Max") else layers.avg_pool2d)(net, window, **options)
    if deviation:
        options["weights_initializer"] = truncated_normal_initializer(0.0, float(deviation))
    return layers.conv2d(net, depth(int(count)), window, **options)


def _branch(net: Any, number: int, text: str, depth: Depth) -> Any:
    with variable_scope(f"Branch_{number}"):
        for layer in text.split():
            net = _layer(net, layer, depth)
        return net


def single(*texts: str) -> dict[str, str]:
    """The rows for layers that are end points themselves."""
    return {_full_name(text.partition(":")[0].partition("/")[0]): text for text in texts}


def body(net: Any, table: Mapping[str, str], last: str, depth: Depth = int) -> Built:
    """The output of the row `last`, and that of each row up to it."""
    if last not in table:
        raise ValueError(f"Unknown final endpoint {last}. There are: {', '.join(table)}.")
    end_points = {}
    for name, text in table.items():
        if "|" in text:
            with variable_scope(name):
                net = concat([_branch(net, *each, depth) for each in enumerate(text.split("|"))], 3)
        else:
            net = _layer(net, text, depth)
        end_points[name] = net
        if name == last:
            break
    return net, end_points


def window_within(net: Any, side: int) -> list[int]:
    sizes = net.shape.as_list()[1:3]
    return [side, side] if None in sizes else [min(size, side) for size in sizes]


def pooled(net: Any, side: int, keep_prob: Any) -> Any:
    rows, columns = window_within(net, side)
    net = layers.avg_pool2d(net, [rows, columns], padding="VALID", scope=f"AvgPool_1a_{rows}x{columns}")
    return layers.dropout(net, keep_prob, scope="Dropout_1b")


def logits_of(net: Any, classes: int, scope: str, squeezes: bool, **options: Any) -> Any:
    logits = layers.conv2d(net, classes, 1, activation_fn=None, normalizer_fn=None, scope=scope, **options)
    return squeeze(logits, [1, 2], "SpatialSqueeze") if squeezes else logits


def finished(logits: Any, end_points: dict[str, Any], predict: Callable[..., Any]) -> Built:
    return logits, end_points | {"Logits": logits, "Predictions": predict(logits, scope="Predictions")}


def defaults(weight_decay: float, collection: str, normalizes: bool = True, **settings: Any) -> Any:
    """For `arg_scope`. `settings` are for batch normalisation, whose averages join `collection`."""
    collections = {"beta": None, "gamma": None, "moving_mean": [collection], "moving_variance": [collection]}
    settings = {"decay": 0.9997, "epsilon": 0.001, "variables_collections": collections} | settings
    with (
        arg_scope([layers.conv2d, layers.fully_connected], weights_regularizer=layers.l2_regularizer(weight_decay)),
        arg_scope(
            [layers.conv2d],
            weights_initializer=layers.variance_scaling_initializer(),
            activation_fn=relu,
            normalizer_fn=layers.batch_norm if normalizes else None,
            normalizer_params=settings if normalizes else {},
        ) as scope,
    ):
        return scope
