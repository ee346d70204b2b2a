"""The functions of Keras-Applications take the Keras that they are to build with as arguments."""

from collections.abc import Callable
from typing import Any

from rtensor import keras
from rtensor.keras._extras import borrowed


def with_our_keras(module: str, name: str) -> Callable[..., Any]:
    def function(*args: Any, **kwargs: Any) -> Any:
        ours = {"backend": keras.backend, "layers": keras.layers, "models": keras.models, "utils": keras.utils}
        return borrowed(f"keras_applications.{module}", name)(*args, **ours | kwargs)

    function.__name__ = function.__qualname__ = name
    function.__module__ = f"{__package__}.{module}"
    function.__doc__ = f"`{name}` of `keras_applications.{module}`."
    return function
