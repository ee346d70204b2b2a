"""The functions that make a layer and call it once."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from rtensor._engine.ops.elementwise import documented
from rtensor.layers._base import Layer
from rtensor.layers._core import BatchNormalization, Dropout, Flatten

#: The last parameters of `batch_normalization`, which are not in the order of the class's.
_NORMALIZATION_TAIL = (
    "training", "trainable", "name", "reuse", "renorm", "renorm_clipping", "renorm_momentum", "fused",
    "virtual_batch_size", "adjustment",
)  # fmt: skip


def function_for(kind: type[Layer], name: str) -> Callable[..., Any]:
    """A function of the inputs and the constructor's arguments. If the layer has variables, it takes `reuse` too."""
    parameters = {key: item for key, item in inspect.signature(kind).parameters.items() if key != "kwargs"}
    order = ["inputs", *parameters]
    if has_variables := "trainable" in parameters:
        order.append("reuse")
    if kind is BatchNormalization:
        order[order.index("renorm") :] = _NORMALIZATION_TAIL
    for key, default in ("inputs", inspect.Parameter.empty), ("training", False), ("reuse", None):
        parameters[key] = inspect.Parameter(key, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=default)
    signature = inspect.Signature([parameters[key] for key in order])

    def function(*args: Any, **kwargs: Any) -> Any:
        try:
            given = signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            raise TypeError(f"tf.layers.{name}: {error}.") from None
        call = {key: given.pop(key) for key in ("inputs", "training") if key in given}
        if has_variables:
            given.update(_scope=given.get("name"), _reuse=given.pop("reuse", None))
        return kind(**given)(**call)

    vars(function)["__signature__"] = signature
    return documented(function, name, kind.__doc__ or "")


def dropout(
    inputs: Any,
    rate: Any = 0.5,
    noise_shape: Any = None,
    seed: int | None = None,
    training: Any = False,
    name: str | None = None,
) -> Any:
    """In training, `tf.nn.dropout` of a share `rate` of the inputs. Otherwise, the inputs."""
    return Dropout(rate, noise_shape, seed, name)(inputs, training=training)


def flatten(inputs: Any, name: str | None = None, data_format: str = "channels_last") -> Any:
    """A row for each item of the batch, in which the channels vary fastest."""
    return Flatten(data_format, name=name)(inputs)
