"""How every layer here starts and ends."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from rtensor._engine.variables.scopes import VariableScope, variable_scope
from rtensor.contrib._variables import add_once, model_variable
from rtensor.contrib.layers.utils import collect_named_outputs, get_variable_collections
from rtensor.layers.arguments import one_of

_FORMATS = ("nwc", "nhwc", "ndhwc", "ncw", "nchw", "ncdhw")
_RENAMED = {
    "bias": "biases",
    "depthwise_kernel": "depthwise_weights",
    "kernel": "weights",
    "pointwise_kernel": "pointwise_weights",
}


def model_scope(default_name: str, given: Mapping[str, Any], renames: bool = True) -> variable_scope:
    """A layer's scope, from its arguments. In it, `tf.layers` make model variables, under the names used here."""

    def getter(getter: Callable[..., Any], name: str, reuse: Any = None, **request: Any) -> Any:
        prefix, slash, last = name.rpartition("/")
        extra = {key: request.pop(key, None) for key in ("validate_shape", "constraint")}

        def inner(name: str, **settled: Any) -> Any:
            return getter(name, reuse=reuse, **settled, **extra)

        return model_variable(
            prefix + slash + (_RENAMED.get(last, last) if renames else last), custom_getter=inner, **request
        )

    return variable_scope(given["scope"], default_name, [given["inputs"]], reuse=given["reuse"], custom_getter=getter)


def new_variable(name: str, shape: Any, dtype: Any, given: Mapping[str, Any], **options: Any) -> Any:
    """A model variable of the layer that has these arguments."""
    collections = get_variable_collections(given["variables_collections"], name.rpartition("wise_")[2])
    return model_variable(name, shape, dtype, collections=collections, **{"trainable": given["trainable"], **options})


def collect_variables(given: Mapping[str, Any], name: str, *variables: Any) -> None:
    """Add those that exist to the collections that the layer's arguments name for them."""
    for collection in get_variable_collections(given["variables_collections"], name) or ():
        for variable in variables:
            if variable is not None:
                add_once(collection, variable)


def finish(outputs: Any, scope: VariableScope, given: Mapping[str, Any]) -> Any:
    """Normalise, activate and collect the outputs, as far as the layer's arguments ask for that."""
    if given.get("normalizer_fn") is not None:
        outputs = given["normalizer_fn"](outputs, **given["normalizer_params"] or {})
    if given["activation_fn"] is not None:
        outputs = given["activation_fn"](outputs)
    return collect_named_outputs(given["outputs_collections"], scope.name, outputs)


def channel_order(data_format: str | None) -> str:
    """The word that `tf.layers` have for it."""
    is_first = one_of("data_format", data_format or "NHWC", *_FORMATS).startswith("nc")
    return "channels_first" if is_first else "channels_last"
