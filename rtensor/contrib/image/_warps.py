"""Moving each pixel of an image by an offset of its own."""

from __future__ import annotations

from typing import Any

import numpy as np

from rtensor._engine.core.dtypes import int32
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import constants, joining, logic, shapes
from rtensor._engine.ops.arithmetic import maximum
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.clipping import clip_by_value
from rtensor._engine.ops.elementary import floor, log
from rtensor._engine.ops.gathering import gather
from rtensor._engine.ops.matrices import eye
from rtensor._engine.ops.products import matmul
from rtensor._engine.ops.reductions import reduce_sum
from rtensor._engine.ops.solves import matrix_solve

#: The least squared distance, so that logarithms and roots have finite slopes.
_NEAREST = 1e-10


def pixels_at(images: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """The pixels at whole places, given as floats of shape [batch, height, width]. Those outside are 0."""
    count, height, width, channels = joining.unstack(shapes.shape(images), 4)
    i, j = (clip_by_value(x, 0.0, cast(size - 1, x.dtype)) for x, size in ((rows, height), (columns, width)))
    numbers = (constants.range(count)[:, None, None] * height + cast(i, int32)) * width + cast(j, int32)
    found = gather(shapes.reshape(images, [-1, channels]), numbers)
    is_inside = logic.equal(i, rows) & logic.equal(j, columns)
    return logic.where_v2(is_inside[..., None], found, constants.zeros([], images.dtype))


def blended(images: Tensor, rows: Tensor, columns: Tensor, top: Tensor, left: Tensor) -> Tensor:
    """Bilinear interpolation among the four pixels that start at `top` and `left`."""
    down, across = (cast(x, images.dtype)[..., None] for x in (rows - top, columns - left))
    (a, b), (c, d) = ([pixels_at(images, top + i, left + j) for j in (0, 1)] for i in (0, 1))
    upper, lower = a + across * (b - a), c + across * (d - c)
    return upper + down * (lower - upper)


def dense_image_warp(image: Any, flow: Any, name: str = "dense_image_warp") -> Tensor:
    """Each pixel comes from its own place minus its `flow`, in rows and columns; or from the nearest edge."""
    with name_scope(name):
        image, flow = convert(image), convert(flow)
        height, width = (cast(shapes.shape(image)[axis], flow.dtype) for axis in (1, 2))
        rows = clip_by_value(constants.range(height)[:, None] - flow[..., 0], 0.0, height - 1)
        columns = clip_by_value(constants.range(width) - flow[..., 1], 0.0, width - 1)
        result = blended(image, rows, columns, floor(rows), floor(columns))
        result.set_shape(image.shape)
        return result


def _basis(points: Tensor, centres: Tensor, order: int) -> tuple[Tensor, Tensor]:
    """For each point, the radial function of its distance to each centre; and its coordinates followed by 1."""
    squares = maximum(reduce_sum((points[:, :, None] - centres[:, None]) ** 2, -1), _NEAREST)
    radial = squares ** (order / 2) * (1 if order % 2 else log(squares) / 2)
    return radial, joining.pad(points, [[0, 0], [0, 0], [0, 1]], constant_values=1)


def interpolate_spline(
    train_points: Any,
    train_values: Any,
    query_points: Any,
    order: int,
    regularization_weight: float = 0.0,
    name: str = "interpolate_spline",
) -> Tensor:
    """The polyharmonic spline through a batch of points and values, at the queries. Order 2 is the thin plate."""
    with name_scope(name):
        centres, values, queries = map(convert, (train_points, train_values, query_points))
        radial, linear = _basis(centres, centres, order)
        radial += regularization_weight * eye(shapes.shape(centres)[1], dtype=centres.dtype)
        terms = [0, shapes.shape(linear)[2]]
        conditions = joining.pad(shapes.matrix_transpose(linear), [[0, 0], [0, 0], terms])
        system = joining.concat([joining.concat([radial, linear], 2), conditions], 1)
        weights = matrix_solve(system, joining.pad(values, [[0, 0], terms, [0, 0]]))
        return matmul(joining.concat(list(_basis(queries, centres, order)), 2), weights)


def sparse_image_warp(
    image: Any,
    source_control_point_locations: Any,
    dest_control_point_locations: Any,
    interpolation_order: int = 2,
    regularization_weight: float = 0.0,
    num_boundary_points: int = 0,
    name: str = "sparse_image_warp",
) -> tuple[Tensor, Tensor]:
    """The image under the smooth flow that moves some points to others, and that flow. Boundary points stay put."""
    with name_scope(name):
        image, targets = convert(image), convert(dest_control_point_locations)
        flows, sides = targets - source_control_point_locations, image.shape[1:3].as_list()

        def for_each_image(*axes: Any, only_edges: bool = False) -> Tensor:
            grid = np.stack(np.meshgrid(*axes, indexing="ij"), -1).reshape(-1, 2)
            points = grid[((grid == 0) | (grid == np.subtract(sides, 1))).any(1)] if only_edges else grid
            return joining.tile(convert(points[None], targets.dtype), [shapes.shape(image)[0], 1, 1])

        if num_boundary_points > 0:
            edges = for_each_image(*(np.linspace(0, n - 1, num_boundary_points + 1) for n in sides), only_edges=True)
            targets, flows = joining.concat([targets, edges], 1), joining.concat([flows, edges * 0], 1)
        places = for_each_image(*map(np.arange, sides))
        flow = interpolate_spline(targets, flows, places, interpolation_order, regularization_weight)
        flow = shapes.reshape(flow, [-1, *sides, 2])
        return dense_image_warp(image, flow), flow
