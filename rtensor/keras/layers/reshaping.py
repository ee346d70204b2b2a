"""Layers that rearrange, repeat, pad or crop their inputs."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from rtensor._engine.core.counting import advance, uncounted
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.values import as_ints
from rtensor._engine.ops import joining, shapes
from rtensor.keras import backend
from rtensor.keras.layers._base import Configured, sizes_in
from rtensor.layers.arguments import as_sizes, one_of
from rtensor.layers.input_spec import InputSpec


class Flatten(Configured):
    """A row for each item of the batch, in which the channels vary fastest."""

    def __init__(self, data_format: str | None = None, **kwargs: Any) -> None:
        self._configure(locals())
        self.input_spec = InputSpec(min_ndim=1)

    def call(self, inputs: Any) -> Any:
        batch, *item = inputs.shape.as_list()
        if self.data_format == "channels_first" and item:
            inputs = shapes.transpose(inputs, [0, *range(2, len(item) + 1), 1])
        size = -1 if None in item else math.prod(item)  # -1 would fail on an empty batch
        outputs = shapes.reshape(inputs, (batch or shapes.shape(inputs)[0], size))
        outputs.set_shape([batch, None])
        return outputs

    def compute_output_shape(self, input_shape: Any) -> Any:
        batch, *item = sizes_in(input_shape)
        return TensorShape([batch, TensorShape(item).num_elements()])


class Reshape(Configured):
    """Gives each item of the batch `target_shape`, in which one size may be -1."""

    def __init__(self, target_shape: Any, **kwargs: Any) -> None:
        self._configure(locals())
        self.target_shape = as_ints(target_shape)

    def call(self, inputs: Any) -> Any:
        batch, *item = self.compute_output_shape(inputs.shape).as_list() if inputs.shape else (None, *self.target_shape)
        outputs = shapes.reshape(inputs, [shapes.shape(inputs)[0], *(-1 if size is None else size for size in item)])
        outputs.set_shape([batch, *[None] * len(item)])
        return outputs

    def compute_output_shape(self, input_shape: Any) -> Any:
        batch, *item = sizes_in(input_shape)
        total, given = TensorShape(item).num_elements(), [size for size in self.target_shape if size >= 0]
        free = len(self.target_shape) - len(given)
        missing = total // math.prod(given) if free and total is not None and all(given) else None
        if free > 1 or total not in (None, math.prod(given) * (1 if missing is None else missing)):
            raise ValueError(f"Layer {self.name} cannot give items of the shape {item} the shape {self.target_shape}.")
        return TensorShape([batch, *(missing if size < 0 else size for size in self.target_shape)])


class Permute(Configured):
    """Reorders the axes of each item, which `dims` counts from 1."""

    def __init__(self, dims: Any, **kwargs: Any) -> None:
        self._configure(locals())
        self.dims, self.input_spec = as_ints(dims), InputSpec(ndim=len(dims) + 1)
        if sorted(self.dims) != [*range(1, len(dims) + 1)]:
            raise ValueError(f"Layer {self.name} needs each of the axes from 1 to {len(dims)} once, not {dims}.")

    def call(self, inputs: Any) -> Any:
        return shapes.transpose(inputs, (0, *self.dims))

    def compute_output_shape(self, input_shape: Any) -> Any:
        return TensorShape([sizes_in(input_shape)[axis] for axis in (0, *self.dims)])


class RepeatVector(Configured):
    """Makes of each row a sequence of `n` copies."""

    def __init__(self, n: int, **kwargs: Any) -> None:
        self._configure(locals())
        self.input_spec = InputSpec(ndim=2)

    def call(self, inputs: Any) -> Any:
        return backend.repeat(inputs, self.n)

    def compute_output_shape(self, input_shape: Any) -> Any:
        batch, size = sizes_in(input_shape)
        return TensorShape([batch, self.n, size])


class _Spatial(Configured):
    """A layer that changes the sizes of the spatial axes."""

    rank: int
    data_format = "channels_last"

    def _set_up(self) -> None:
        self.input_spec = InputSpec(ndim=self.rank + 2)

    def _on_all_axes(self, spatial: Iterable[Any], other: Any) -> list[Any]:
        return [other, *spatial, other] if self.data_format == "channels_last" else [other, other, *spatial]


class _UpSampling(_Spatial):
    def _set_up(self) -> None:
        super()._set_up()
        self._factors = as_sizes(self.size, self.rank, "size")
        self.size: Any = self._factors if self.rank > 1 else self._factors[0]

    def call(self, inputs: Any) -> Any:
        for axis, factor in enumerate(self._on_all_axes(self._factors, None)):
            if factor is not None:
                advance(5 if sizes_in(inputs.shape)[axis] else 8)
                with uncounted():
                    inputs = inputs if factor == 1 else backend.repeat_elements(inputs, factor, axis)
        return inputs

    def compute_output_shape(self, input_shape: Any) -> Any:
        pairs = zip(sizes_in(input_shape), self._on_all_axes(self._factors, 1), strict=True)
        return TensorShape([size and size * factor for size, factor in pairs])


class UpSampling1D(_UpSampling):
    """Repeats each time step `size` times."""

    rank = 1

    def __init__(self, size: Any = 2, **kwargs: Any) -> None:
        self._configure(locals())


class UpSampling2D(_UpSampling):
    """Enlarges images by whole factors. `interpolation` is "nearest" or "bilinear"."""

    rank = 2

    def __init__(
        self, size: Any = (2, 2), data_format: str | None = None, interpolation: str = "nearest", **kwargs: Any
    ) -> None:
        self._configure(locals())
        self.interpolation = one_of("interpolation", interpolation, "nearest", "bilinear")

    def call(self, inputs: Any) -> Any:
        advance(8 if self.data_format == "channels_last" else 12)
        with uncounted():
            if self.interpolation == "nearest":
                return super().call(inputs)
            return backend.resize_images(inputs, self.size[0], self.size[1], self.data_format, self.interpolation)


class UpSampling3D(_UpSampling):
    """Enlarges volumes by repeating their elements."""

    rank = 3

    def __init__(self, size: Any = (2, 2, 2), data_format: str | None = None, **kwargs: Any) -> None:
        self._configure(locals())


class _Margins(_Spatial):
    """Its argument has one size for all margins, or for each axis one or two. For sequences it is that one entry."""

    _argument: str
    _sign: int

    def _set_up(self) -> None:
        super()._set_up()
        given = getattr(self, self._argument)
        entries = list(given) if self.rank > 1 and hasattr(given, "__len__") else [given] * self.rank
        if len(entries) != self.rank:
            raise ValueError(f"`{self._argument}` must be an integer, or have {self.rank} entries, not {given!r}.")
        pairs = tuple(as_sizes(entry, 2, self._argument) for entry in entries)
        setattr(self, self._argument, pairs if self.rank > 1 else pairs[0])
        self._margins = self._on_all_axes(pairs, (0, 0))

    def compute_output_shape(self, input_shape: Any) -> Any:
        pairs = zip(sizes_in(input_shape), self._margins, strict=True)
        return TensorShape([None if size is None else max(size + self._sign * sum(pair), 0) for size, pair in pairs])


class _ZeroPadding(_Margins):
    _argument, _sign = "padding", 1

    def call(self, inputs: Any) -> Any:
        return joining.pad(inputs, self._margins)


class ZeroPadding1D(_ZeroPadding):
    """Zeros before and after each sequence."""

    rank = 1

    def __init__(self, padding: Any = 1, **kwargs: Any) -> None:
        self._configure(locals())


class ZeroPadding2D(_ZeroPadding):
    """Zeros around each image."""

    rank = 2

    def __init__(self, padding: Any = (1, 1), data_format: str | None = None, **kwargs: Any) -> None:
        self._configure(locals())


class ZeroPadding3D(_ZeroPadding):
    """Zeros around each volume."""

    rank = 3

    def __init__(self, padding: Any = (1, 1, 1), data_format: str | None = None, **kwargs: Any) -> None:
        self._configure(locals())


class _Cropping(_Margins):
    _argument, _sign = "cropping", -1

    def call(self, inputs: Any) -> Any:
        return inputs[tuple(slice(before, -after or None) for before, after in self._margins)]


class Cropping1D(_Cropping):
    """Cuts off the ends of each sequence."""

    rank = 1

    def __init__(self, cropping: Any = (1, 1), **kwargs: Any) -> None:
        self._configure(locals())


class Cropping2D(_Cropping):
    """Cuts off the edges of each image."""

    rank = 2

    def __init__(self, cropping: Any = ((0, 0), (0, 0)), data_format: str | None = None, **kwargs: Any) -> None:
        self._configure(locals())


class Cropping3D(_Cropping):
    """Cuts off the faces of each volume."""

    rank = 3

    def __init__(self, cropping: Any = ((1, 1), (1, 1), (1, 1)), data_format: str | None = None, **kwargs: Any) -> None:
        self._configure(locals())
