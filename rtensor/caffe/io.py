"""`caffe.io`: arrays to and from messages, and images made ready for a net."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rtensor._engine.core.dtypes import float32
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.core.static import Array
from rtensor._engine.core.values import as_ints, cast_array
from rtensor.caffe import _files
from rtensor.caffe._errors import require, show
from rtensor.caffe.proto import caffe_pb2

__all__ = [
    "Transformer", "array_to_blobproto", "array_to_datum", "arraylist_to_blobprotovector_str", "blobproto_to_array",
    "blobprotovector_str_to_arraylist", "caffe_pb2", "datum_to_array", "load_image", "oversample", "resize_image",
]  # fmt: skip

_LUMINANCE = np.array([[0.2125], [0.7154], [0.0721]], np.float32)


def blobproto_to_array(blob: Any, return_diff: bool = False) -> Array:
    """The numbers of a `BlobProto`, such as a mean file holds, as float64."""
    return _files.blob_values(blob, return_diff).astype(np.float64)


def array_to_blobproto(arr: Any, diff: Any = None) -> Any:
    return _files.blob_proto(cast_array(arr, float32), None if diff is None else cast_array(diff, float32))


def arraylist_to_blobprotovector_str(arraylist: Sequence[Any]) -> Any:
    return caffe_pb2.BlobProtoVector(blobs=map(array_to_blobproto, arraylist)).SerializeToString()


def blobprotovector_str_to_arraylist(str: bytes) -> list[Array]:
    return list(map(blobproto_to_array, _files.parse_binary(caffe_pb2.BlobProtoVector, str, "The string").blobs))


def array_to_datum(arr: Any, label: int | None = None) -> Any:
    """A `Datum` for an image with its channels first. Only uint8 is stored as bytes."""
    image = np.asarray(arr)
    if image.ndim != 3:
        raise ValueError(f"A Datum holds channels, height and width, not the shape {image.shape}.")
    contents = {"data": image.tobytes()} if image.dtype == np.uint8 else {"float_data": image.ravel().tolist()}
    channels, height, width = image.shape
    return caffe_pb2.Datum(channels=channels, height=height, width=width, label=label, **contents)


def datum_to_array(datum: Any) -> Array:
    pixels = datum.data
    values = np.frombuffer(bytearray(pixels), np.uint8) if pixels else np.array(datum.float_data, np.float64)
    return values.reshape(datum.channels, datum.height, datum.width)


def load_image(filename: _files.PathLike, color: bool = True) -> Array:
    """Height, width and channels, from 0 to 1: red, green and blue, or one grey."""
    from PIL import Image

    with Image.open(filename) as image:
        if image.mode.startswith("I;16"):
            pixels = np.atleast_3d(image).astype(np.float32) / 65535
        else:
            pixels = np.atleast_3d(image.convert("L" if image.mode in ("1", "L", "LA") else "RGB")) / np.float32(255)
    if pixels.shape[2] == 1:
        return pixels.repeat(3 if color else 1, 2)
    return pixels if color else pixels @ _LUMINANCE


def resize_image(im: Any, new_dims: Any, interp_order: int = 1) -> Array:
    """An image with its channels last, interpolated to this height and width."""
    from scipy import ndimage

    image = cast_array(im, float32)
    factors = [new / old for new, old in zip(as_ints(new_dims)[:2], image.shape, strict=False)]
    planes = np.moveaxis(np.atleast_3d(image), 2, 0)
    resized = np.stack(
        [ndimage.zoom(x, factors, order=interp_order, mode="nearest", grid_mode=True) for x in planes], 2
    )
    return np.clip(resized if image.ndim == 3 else resized[..., 0], image.min(), image.max())  # type: ignore[no-any-return]


def oversample(images: Sequence[Any], crop_dims: Any) -> Array:
    """Ten crops of each image: the corners and the centre, and then those mirrored."""
    batch, (height, width) = np.stack([cast_array(image, float32) for image in images]), as_ints(crop_dims)
    down, across = batch.shape[1] - height, batch.shape[2] - width
    corners = [(0, 0), (0, across), (down, 0), (down, across), (down // 2, across // 2)]
    crops = np.stack([batch[:, top : top + height, left : left + width] for top, left in corners], 1)
    return np.concatenate([crops, crops[:, :, :, ::-1]], 1).reshape(-1, *crops.shape[2:])


class Transformer:
    """Turns images into the inputs of a net, and back. `inputs` has the shape of each input's blob."""

    def __init__(self, inputs: Mapping[str, Any]) -> None:
        self.inputs = {name: as_ints(shape) for name, shape in inputs.items()}
        self.transpose: dict[str, tuple[int, ...]] = {}
        self.channel_swap: dict[str, tuple[int, ...]] = {}
        self.raw_scale: dict[str, float] = {}
        self.mean: dict[str, Array] = {}
        self.input_scale: dict[str, float] = {}

    def _item_shape(self, name: str) -> tuple[int, ...]:
        require(name in self.inputs, f"{name!r} is not one of the net inputs, {list(self.inputs)}.")
        return tuple(self.inputs[name][1:])

    def preprocess(self, in_: str, data: Any) -> Array:
        """Resize, transpose, swap the channels, scale, subtract the mean and scale again. `data` is not changed."""
        image, size = cast_array(data, float32), self._item_shape(in_)[1:]
        if image.shape[:2] != size:
            image = resize_image(image, size)
        if in_ in self.transpose:
            image = image.transpose(self.transpose[in_])
        if in_ in self.channel_swap:
            image = image[list(self.channel_swap[in_])]
        centered = image * self.raw_scale.get(in_, 1) - self.mean.get(in_, 0)
        return cast_array(centered * self.input_scale.get(in_, 1), float32)

    def deprocess(self, in_: str, data: Any) -> Array:
        """Undo `preprocess`, apart from the resizing."""
        values, channels = cast_array(data, float32), self._item_shape(in_)[0]
        image = values.reshape(channels, *values.shape[-2:]) / self.input_scale.get(in_, 1)
        image = (image + self.mean.get(in_, 0)) / self.raw_scale.get(in_, 1)
        if in_ in self.channel_swap:
            image = image[np.argsort(self.channel_swap[in_])]
        if in_ in self.transpose:
            image = image.transpose(np.argsort(self.transpose[in_]))
        return cast_array(image, float32)

    def set_transpose(self, in_: str, order: Any) -> None:
        """For example (2, 0, 1), for images that have their channels last."""
        rank = len(self._item_shape(in_))
        require(len(as_ints(order)) == rank, f"The order for {in_!r} needs {rank} axes.")
        self.transpose[in_] = as_ints(order)

    def set_channel_swap(self, in_: str, order: Any) -> None:
        """For example (2, 1, 0), for a net that was trained on blue, green and red."""
        channels = self._item_shape(in_)[0]
        require(len(as_ints(order)) == channels, f"The order for {in_!r} needs {channels} channels.")
        self.channel_swap[in_] = as_ints(order)

    def set_raw_scale(self, in_: str, scale: float) -> None:
        """The factor before the mean is subtracted."""
        self._item_shape(in_)
        self.raw_scale[in_] = scale

    def set_input_scale(self, in_: str, scale: float) -> None:
        """The factor after the mean is subtracted."""
        self._item_shape(in_)
        self.input_scale[in_] = scale

    def set_mean(self, in_: str, mean: Any) -> None:
        """One number for each channel, or for each element."""
        values, shape = cast_array(mean, float32), self._item_shape(in_)
        if values.shape != shape[:1] and (1, *values.shape)[-max(values.ndim, 3) :] != shape:
            raise ValueError(f"Mean shape {show(values.shape)} is incompatible with the input's {show(shape)}.")
        self.mean[in_] = values[:, None, None] if values.ndim == 1 else values


declare_names(__name__)
