"""`tf.keras.preprocessing.image`, from Keras-Preprocessing. `data_format` and `dtype` default to the backend's."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from rtensor._engine.core.namespaces import declare_names
from rtensor.keras import backend
from rtensor.keras._extras import borrowed

__all__ = [
    "DirectoryIterator", "ImageDataGenerator", "Iterator", "NumpyArrayIterator", "apply_affine_transform",
    "apply_brightness_shift", "apply_channel_shift", "array_to_img", "img_to_array", "load_img", "random_brightness",
    "random_channel_shift", "random_rotation", "random_shear", "random_shift", "random_zoom", "save_img",
]  # fmt: skip

_theirs = functools.partial(borrowed, "keras_preprocessing.image")
_SETTINGS = {"data_format": backend.image_data_format, "dtype": backend.floatx}


def _following_backend(function: Callable[..., Any]) -> Any:
    signature = inspect.signature(function)
    parameters = [x.replace(default=None) if name in _SETTINGS else x for name, x in signature.parameters.items()]

    @functools.wraps(function, updated=())
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        bound = signature.bind(*args, **kwargs)
        for name in _SETTINGS.keys() & signature.parameters.keys():
            bound.arguments[name] = bound.arguments.get(name) or _SETTINGS[name]()
        return function(*bound.args, **bound.kwargs)

    wrapper.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return wrapper


class ImageDataGenerator(_theirs("ImageDataGenerator")):  # type: ignore[misc]
    """Batches of images, which are normalised and changed at random."""

    __init__ = _following_backend(_theirs("ImageDataGenerator").__init__)


class DirectoryIterator(_theirs("DirectoryIterator")):  # type: ignore[misc]
    """Those of a folder that has a folder for each class."""

    __init__ = _following_backend(_theirs("DirectoryIterator").__init__)


class NumpyArrayIterator(_theirs("NumpyArrayIterator")):  # type: ignore[misc]
    """Those of an array."""

    __init__ = _following_backend(_theirs("NumpyArrayIterator").__init__)


array_to_img = _following_backend(_theirs("array_to_img"))
img_to_array = _following_backend(_theirs("img_to_array"))
save_img = _following_backend(_theirs("save_img"))
Iterator = _theirs("Iterator")
apply_affine_transform = _theirs("apply_affine_transform")
apply_brightness_shift = _theirs("apply_brightness_shift")
apply_channel_shift = _theirs("apply_channel_shift")
load_img = _theirs("load_img")
random_brightness = _theirs("random_brightness")
random_channel_shift = _theirs("random_channel_shift")
random_rotation = _theirs("random_rotation")
random_shear = _theirs("random_shear")
random_shift = _theirs("random_shift")
random_zoom = _theirs("random_zoom")

declare_names(__name__)
