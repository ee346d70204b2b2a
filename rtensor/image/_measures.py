"""Edges in images, the similarity of two, and the colour spaces of television."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from rtensor._engine.core.dtypes import float32
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import constants, dependencies, joining, shapes
from rtensor._engine.ops.activations import relu
from rtensor._engine.ops.assertions import require
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.contractions import tensordot
from rtensor._engine.ops.pooling import avg_pool
from rtensor._engine.ops.reductions import reduce_all, reduce_mean, reduce_prod
from rtensor._engine.ops.softmax import softmax
from rtensor.image._colours import convert_image_dtype
from rtensor.nn import depthwise_conv2d_native

_LUMA = [0.299, 0.587, 0.114]
#: A row for each channel of the result.
_YIQ = np.array([_LUMA, [0.59590059, -0.27455667, -0.32134392], [0.21153661, -0.52273617, 0.31119955]])
_YUV = np.array([_LUMA, [-0.14714119, -0.28886916, 0.43601035], [0.61497538, -0.51496512, -0.10001026]])


def _mixed(images: Any, matrix: Any) -> Tensor:
    x = convert(images, name="images")
    return tensordot(x, convert(matrix.T, x.dtype), 1)


def rgb_to_yiq(images: Any) -> Tensor:
    return _mixed(images, _YIQ)


def yiq_to_rgb(images: Any) -> Tensor:
    return _mixed(images, np.linalg.inv(_YIQ))


def rgb_to_yuv(images: Any) -> Tensor:
    return _mixed(images, _YUV)


def yuv_to_rgb(images: Any) -> Tensor:
    return _mixed(images, np.linalg.inv(_YUV))


def image_gradients(image: Any) -> tuple[Tensor, Tensor]:
    """For a batch of images, the step to the next pixel down and to the right. The last ones are 0."""
    x = convert(image)
    x.shape.assert_has_rank(4)
    down = joining.pad(x[:, 1:] - x[:, :-1], [[0, 0], [0, 1], [0, 0], [0, 0]])
    return down, joining.pad(x[:, :, 1:] - x[:, :, :-1], [[0, 0], [0, 0], [0, 1], [0, 0]])


def sobel_edges(image: Any) -> Tensor:
    """For a batch of images, the vertical and the horizontal Sobel filter, on a new last axis."""
    x = joining.pad(image, [[0, 0], [1, 1], [1, 1], [0, 0]], "REFLECT")
    down, across = x[:, 2:] - x[:, :-2], x[:, :, 2:] - x[:, :, :-2]
    vertical = down[:, :, :-2] + 2 * down[:, :, 1:-1] + down[:, :, 2:]
    return joining.stack([vertical, across[:, :-2] + 2 * across[:, 1:-1] + across[:, 2:]], -1)


def _as_batch(x: Tensor) -> Tensor:
    return shapes.reshape(x, joining.concat([[-1], shapes.shape(x)[-3:]], 0))


def _similarities(a: Tensor, b: Tensor, peak: Tensor, size: Any, sigma: Any, k1: float, k2: float) -> tuple[Any, Any]:
    """For each channel of each pair: the mean similarity, and that of contrast and structure alone."""
    offsets = cast(constants.range(size), float32) - (cast(size, float32) - 1) / 2
    taps = softmax(-0.5 * (offsets / sigma) ** 2)[:, None] * constants.ones([shapes.shape(a)[-1]])

    def local_mean(x: Tensor) -> Tensor:
        fits = require(reduce_all(shapes.shape(x)[-3:-1] >= size), ["The images are smaller than the filter."], 1)
        rows = depthwise_conv2d_native(
            _as_batch(dependencies.after([fits], x)), taps[:, None, :, None], [1] * 4, "VALID"
        )
        y = depthwise_conv2d_native(rows, taps[None, :, :, None], [1] * 4, "VALID")
        return shapes.reshape(y, joining.concat([shapes.shape(x)[:-3], shapes.shape(y)[1:]], 0))

    c1, c2 = (k1 * peak) ** 2, (k2 * peak) ** 2
    mean_a, mean_b = local_mean(a), local_mean(b)
    products, squares = 2 * mean_a * mean_b, mean_a**2 + mean_b**2
    structure = (2 * local_mean(a * b) - products + c2) / (local_mean(a * a + b * b) - squares + c2)
    return reduce_mean((products + c1) / (squares + c1) * structure, [-3, -2]), reduce_mean(structure, [-3, -2])


def _as_floats(img1: Any, img2: Any, max_val: Any) -> list[Tensor]:
    a, b = convert(img1), convert(img2)
    a.shape.with_rank_at_least(3)[-3:].assert_is_compatible_with(b.shape.with_rank_at_least(3)[-3:])
    return [convert_image_dtype(x, float32) for x in (a, b, cast(max_val, a.dtype))]


def ssim(
    img1: Any,
    img2: Any,
    max_val: Any,
    filter_size: int = 11,
    filter_sigma: float = 1.5,
    k1: float = 0.01,
    k2: float = 0.03,
) -> Tensor:
    """For each pair of images, their structural similarity (Wang and others, 2004), which is 1 for equal ones."""
    with name_scope(None, "SSIM", [img1, img2]):
        a, b, peak = _as_floats(img1, img2, max_val)
        return reduce_mean(_similarities(a, b, peak, filter_size, filter_sigma, k1, k2)[0], -1)


def _halved(x: Tensor) -> Tensor:
    y = avg_pool(_as_batch(x), 2, 2, "SAME")
    return shapes.reshape(y, joining.concat([shapes.shape(x)[:-3], shapes.shape(y)[1:]], 0))


def ssim_multiscale(
    img1: Any,
    img2: Any,
    max_val: Any,
    power_factors: Sequence[float] = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333),
    filter_size: int = 11,
    filter_sigma: float = 1.5,
    k1: float = 0.01,
    k2: float = 0.03,
) -> Tensor:
    """`ssim` over images that are halved again and again, with a power for each scale."""
    with name_scope(None, "MS-SSIM", [img1, img2]):
        (a, b, peak), factors = _as_floats(img1, img2, max_val), []
        for number, power in enumerate(power_factors, 1):
            whole, structure = _similarities(a, b, peak, filter_size, filter_sigma, k1, k2)
            factors.append(relu(whole if number == len(power_factors) else structure) ** power)
            a, b = _halved(a), _halved(b)
        return reduce_mean(reduce_prod(factors, 0), -1)
