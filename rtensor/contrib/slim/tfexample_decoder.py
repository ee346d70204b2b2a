"""`tf.contrib.slim.tfexample_decoder`: from a serialized `Example` to named items, each made by a handler."""

from __future__ import annotations

import abc
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from rtensor._engine.control.branches import cond
from rtensor._engine.control.functional import map_fn
from rtensor._engine.core import dtypes
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.ops import casts, joining, logic, shapes, sparse_tensor
from rtensor._engine.ops.sparse import to_dense
from rtensor._engine.ops.string_parts import decode_raw
from rtensor.data.examples import parse_single_example
from rtensor.image import decode_image

__all__ = [
    "BackupHandler", "BoundingBox", "Image", "ItemHandler", "ItemHandlerCallback", "TFExampleDecoder", "Tensor",
]  # fmt: skip

Parsed = Mapping[str, Any]


def _dense(x: Any, default_value: Any = 0) -> Any:
    return to_dense(x, default_value) if isinstance(x, sparse_tensor.SparseTensor) else x


def _values(x: Any) -> Any:
    return x.values if isinstance(x, sparse_tensor.SparseTensor) else x


class ItemHandler(abc.ABC):
    """Makes one item from the parsed features that `keys` names."""

    def __init__(self, keys: Any) -> None:
        self._keys = list(keys) if isinstance(keys, list | tuple) else [keys]

    @property
    def keys(self) -> list[str]:
        return self._keys

    @abc.abstractmethod
    def tensors_to_item(self, keys_to_tensors: Parsed) -> Any:
        """The item."""


class ItemHandlerCallback(ItemHandler):
    """The item is what `func` makes of the dictionary of features."""

    def __init__(self, keys: Any, func: Callable[[Parsed], Any]) -> None:
        super().__init__(keys)
        self._func = func

    def tensors_to_item(self, keys_to_tensors: Parsed) -> Any:
        return self._func(keys_to_tensors)


class BoundingBox(ItemHandler):
    """A row for each box, from a feature for each side."""

    def __init__(self, keys: Sequence[str] | None = None, prefix: str = "") -> None:
        if keys is not None and len(keys) != 4:
            raise ValueError(f"BoundingBox expects 4 keys, but got {len(keys)}.")
        super().__init__([prefix + key for key in keys or ("ymin", "xmin", "ymax", "xmax")])

    def tensors_to_item(self, keys_to_tensors: Parsed) -> Any:
        return joining.stack([_values(keys_to_tensors[key]) for key in self.keys], 1)


class Tensor(ItemHandler):
    """A feature as a dense tensor, in the shape that is given or that other features hold."""

    def __init__(self, tensor_key: str, shape_keys: Any = None, shape: Any = None, default_value: Any = 0) -> None:
        if shape_keys and shape is not None:
            raise ValueError("Cannot specify both shape_keys and shape.")
        super().__init__([tensor_key, *([shape_keys] if isinstance(shape_keys, str) else shape_keys or ())])
        self._shape, self._default_value = shape, default_value

    def tensors_to_item(self, keys_to_tensors: Parsed) -> Any:
        feature, *sizes = (keys_to_tensors[key] for key in self.keys)
        shape = shapes.reshape(joining.stack(list(map(_dense, sizes))), [-1]) if sizes else self._shape
        is_text = feature.dtype is dtypes.string
        dense = _dense(feature, self._default_value or "" if is_text else self._default_value)
        return dense if shape is None else shapes.reshape(dense, casts.cast(shape, dtypes.int32))


class Image(ItemHandler):
    """The pixels of an image file, or of bare bytes if the format is "raw"."""

    def __init__(
        self,
        image_key: str | None = None,
        format_key: str | None = None,
        shape: Any = None,
        channels: int = 3,
        dtype: Any = dtypes.uint8,
        repeated: bool = False,
        dct_method: str = "",
    ) -> None:
        super().__init__([image_key or "image/encoded", format_key or "image/format"])
        self._shape, self._channels, self._dtype, self._repeated = shape, channels, dtype, repeated

    def tensors_to_item(self, keys_to_tensors: Parsed) -> Any:
        contents, kind = (keys_to_tensors[key] for key in self.keys)
        if self._repeated:
            return map_fn(lambda each: self._decode(each, kind), contents, self._dtype)
        return self._decode(contents, kind)

    def _decode(self, contents: Any, kind: Any) -> Any:
        image = cond(
            logic.equal(kind, "raw") | logic.equal(kind, "RAW"),
            lambda: decode_raw(contents, self._dtype),
            lambda: casts.cast(decode_image(contents, self._channels), self._dtype),
        )
        if self._shape is not None:
            return shapes.reshape(image, self._shape)
        image.set_shape([None, None, self._channels])
        return image


class BackupHandler(ItemHandler):
    """The item of `handler`, or of `backup` if that is empty."""

    def __init__(self, handler: ItemHandler, backup: ItemHandler) -> None:
        super().__init__(handler.keys + backup.keys)
        self._handler, self._backup = handler, backup

    def tensors_to_item(self, keys_to_tensors: Parsed) -> Any:
        item = self._handler.tensors_to_item(keys_to_tensors)
        return cond(shapes.size(item) > 0, lambda: item, lambda: self._backup.tensors_to_item(keys_to_tensors))


class TFExampleDecoder:
    """Parses an `Example`, and hands its features to a handler for each item."""

    def __init__(self, keys_to_features: Mapping[str, Any], items_to_handlers: Mapping[str, ItemHandler]) -> None:
        self._keys_to_features, self._items_to_handlers = keys_to_features, items_to_handlers

    def list_items(self) -> list[str]:
        return list(self._items_to_handlers)

    def decode(self, serialized_example: Any, items: Sequence[str] | None = None) -> list[Any]:
        """A tensor for each of `items`, by default all."""
        parsed = parse_single_example(serialized_example, self._keys_to_features)
        handlers = [self._items_to_handlers[item] for item in items or self._items_to_handlers]
        return [handler.tensors_to_item({key: parsed[key] for key in handler.keys}) for handler in handlers]


declare_names(__name__)
