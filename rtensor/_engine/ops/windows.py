"""Where the windows of a convolution or a pooling lie. Shape rules and every kind of kernel read it from here."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from rtensor._engine.core.dims import Size
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.values import as_ints

#: "SAME", "VALID", or how much to add before and after.
Padding: TypeAlias = str | Sequence[int]

#: By the rank of images or of volumes, their formats with the channels last and first.
LAYOUTS = {4: ("NHWC", "NCHW"), 5: ("NDHWC", "NCDHW")}


class Span(NamedTuple):
    """The windows along one axis. Tap t of window w reads position `w * stride + t * dilation - before`."""

    size: int
    window: int
    stride: int
    dilation: int
    before: int
    after: int
    windows: int

    @property
    def reach(self) -> int:
        """How many positions, padding included, lie from the first tap of the first window to the very last."""
        return (self.windows - 1) * self.stride + (self.window - 1) * self.dilation + 1

    def part(self, start: int, stop: int) -> Span:
        """Only these windows. Its `before` is negative if they start inside the input."""
        return self._replace(before=self.before - start * self.stride, windows=min(stop, self.windows) - start)

    def taps(self) -> Iterator[tuple[int, slice, slice]]:
        """Each tap in order, with the windows in which it misses the padding, and the positions it reads there."""
        earliest = -((self.stride * (self.windows - 1) - self.before) // self.dilation)
        latest = (self.size - 1 + self.before) // self.dilation
        for tap in range(max(earliest, 0), min(latest + 1, self.window)):
            offset = tap * self.dilation - self.before
            start, stop = (
                max(-(offset // self.stride), 0),
                min((self.size - 1 - offset) // self.stride + 1, self.windows),
            )
            if start < stop:
                first, last = start * self.stride + offset, (stop - 1) * self.stride + offset
                yield tap, slice(start, stop), slice(first, last + 1, self.stride)


def slide(size: int, window: int, stride: int, dilation: int, padding: Padding) -> Span:
    """The output size and the explicit padding along one axis. SAME puts the odd padding at the end."""
    extent = (window - 1) * dilation + 1
    if padding == "SAME":
        windows = -(-size // stride)
        missing = max((windows - 1) * stride + extent - size, 0)
        return Span(size, window, stride, dilation, missing // 2, missing - missing // 2, windows)
    before, after = (0, 0) if isinstance(padding, str) else padding
    if extent > before + size + after:
        raise Refusal(
            f"cannot fit a window that covers {extent} into {before + size + after} positions",
            "Use a smaller window, or padding='SAME'.",
        )
    return Span(size, window, stride, dilation, before, after, (before + size + after - extent) // stride + 1)


def window_count(size: Size, window: Size, stride: int, dilation: int, padding: Padding) -> Size:
    """The output size along one axis, as far as it is known."""
    if size is None or (window is None and padding != "SAME"):
        return None
    return slide(size, window or 1, stride, dilation, padding).windows


def image_axes(data_format: str, rank: int = 4) -> tuple[int, ...]:
    """The axes of the batch, the depth if the rank is 5, the height, the width and the channels."""
    last, first = LAYOUTS[rank]
    if data_format not in (last, first):
        raise Refusal(f"got data_format {data_format!r}, but it must be {last!r} or {first!r}")
    return tuple(map(data_format.index, last))


def convolution_steps(
    strides: Sequence[int],
    padding: str,
    data_format: str,
    dilations: Sequence[int],
    explicit_paddings: Sequence[int] = (),
) -> list[tuple[int, int, Padding]]:
    """From the attrs of a convolution, the stride, dilation and padding of each spatial axis."""
    return [
        (strides[axis], dilations[axis], explicit_paddings[2 * axis : 2 * axis + 2] or padding)
        for axis in image_axes(data_format, len(strides))[1:-1]
    ]


def convolution_spans(image: Sequence[int], filters: Sequence[int], **attrs: Any) -> list[Span]:
    """The windows of each spatial axis, given the shapes of the input and the filter, and the op's attrs."""
    sizes = [image[axis] for axis in image_axes(attrs["data_format"], len(image))[1:-1]]
    steps = convolution_steps(**attrs)
    return [slide(size, window, *step) for size, window, step in zip(sizes, filters[:-2], steps, strict=True)]


def pooling_spans(
    image: Sequence[int], ksize: Sequence[int], strides: Sequence[int], padding: str, data_format: str
) -> list[Span]:
    """The windows of all axes, in the input's own order: a pooling may run over channels too."""
    return [slide(size, window, stride, 1, padding) for size, window, stride in zip(image, ksize, strides, strict=True)]


def per_axis(value: Any, label: str, spatial: int, data_format: str) -> tuple[int, ...]:
    """A window, stride or dilation for every axis, from one number, or one for each spatial axis, or one for all."""
    sizes = (1,) if value is None else as_ints(value)
    if len(sizes) == spatial + 2:
        return sizes
    if len(sizes) not in (1, spatial):
        lengths = " or ".join(map(str, dict.fromkeys((1, spatial, spatial + 2))))
        raise ValueError(f"`{label}` must have length {lengths}, but it is {list(sizes)}.")
    sizes *= spatial // len(sizes)
    return (1, 1, *sizes) if data_format.startswith("NC") else (1, *sizes, 1)


def window_attrs(spatial: int, padding: Any, data_format: Any, **sizes: Any) -> dict[str, Any]:
    """An op's attrs, with each of `sizes` given `per_axis`. Text may be bytes, which is how `get_attr` gives it."""
    given = padding, data_format or LAYOUTS[spatial + 2][0]
    padding, layout = (text.decode() if isinstance(text, bytes) else text for text in given)
    steps = {label: per_axis(value, label, spatial, layout) for label, value in sizes.items()}
    return {**steps, "padding": padding, "data_format": layout}


def check_steps(label: str, sizes: Sequence[int], fixed: Sequence[int], rank: int) -> None:
    """Refuse anything but a positive number for each axis, with 1 on the `fixed` ones."""
    if len(sizes) != rank or min(sizes) < 1:
        raise Refusal(f"needs {rank} positive numbers for '{label}', but got {list(sizes)}")
    if any(sizes[axis] != 1 for axis in fixed):
        raise Refusal(
            f"got {list(sizes)} for '{label}', but it must be 1 on axes {sorted(fixed)}",
            "The entries are in the order of data_format.",
        )


def as_planar(data_format: str | None) -> tuple[str, int]:
    """For an op on sequences: the format of images one row high, and the axis of that row."""
    if data_format not in (None, "NWC", "NHWC", "NCW", "NCHW"):
        raise ValueError(f"data_format must be 'NWC' or 'NCW', not {data_format!r}.")
    return ("NCHW", 2) if data_format in ("NCW", "NCHW") else ("NHWC", 1)
