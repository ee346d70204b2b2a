"""The matrices of Winograd's method, and their products with registers."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from rtensor._engine.compiler.ir import Register, intrinsic

Matrix: TypeAlias = list[list[int]]

_POINTS = (0, 1, -1, 2, -2)
WIDEST_WINDOW = len(_POINTS)


class Axis(NamedTuple):
    """Along one axis, a tile is `outputs @ ((filters @ window) * (inputs @ patch)) / divisor`, in whole numbers.

    A window of n taps takes the first n points, and infinity.
    """

    inputs: Matrix
    filters: Matrix
    outputs: Matrix
    divisor: int

    @classmethod
    def of(cls, window: int) -> Axis:
        if window == 1:
            return cls([[1]], [[1]], [[1]], 1)
        points = _POINTS[:window]
        others = [[other for other in points if other != point] for point in points]
        scales = [math.prod(point - other for other in rest) for point, rest in zip(points, others, strict=True)]
        divisor = math.lcm(*scales)
        filters = [[x**k * divisor // scale for k in range(window)] for x, scale in zip(points, scales, strict=True)]
        return cls(
            [[*_with_roots(rest), 0] for rest in others] + [_with_roots(points)],
            [*filters, [0] * (window - 1) + [divisor]],
            [[1] * window + [0], [*points, 1]],
            divisor,
        )


def _with_roots(roots: Sequence[int]) -> list[int]:
    """A polynomial's coefficients, from the constant up."""
    return [int(x) for x in np.poly(roots)[::-1]]


def transposed(matrix: Sequence[Sequence[Any]]) -> list[list[Any]]:
    return list(map(list, zip(*matrix, strict=True)))


def by_columns(matrices: Sequence[Matrix]) -> list[tuple[int, int]]:
    """The row and the column of each item that `transform` takes."""
    down, across = matrices
    return [(row, column) for column in range(len(across[0])) for row in range(len(down[0]))]


def transform(matrices: Sequence[Matrix], items: Iterator[Register]) -> Iterator[Register]:
    """`down @ items @ across.T`. Items come by columns and results by rows, as they are needed: registers are few."""
    down, across = matrices
    columns = []
    for _ in across[0]:
        column = list(itertools.islice(items, len(down[0])))
        columns.append([_combination(factors, column) for factors in down])
    return (_combination(factors, row) for row in transposed(columns) for factors in across)


def _combination(factors: Sequence[int], items: Sequence[Register]) -> Register:
    """Even and odd terms are summed apart, since the rows for opposite points share both sums."""
    terms = [(factor, item) for factor, item in zip(factors, items, strict=True) if factor]
    halves = [(factors[start::2], items[start::2]) for start in (0, 1) if any(factors[start::2])]
    if len(terms) > 2 and len(halves) == 2:
        signs = [1 if next(filter(None, own)) > 0 else -1 for own, _ in halves]
        terms = [(s, _combination([s * x for x in own], xs)) for s, (own, xs) in zip(signs, halves, strict=True)]
    (factor, total), *rest = sorted(terms, key=lambda term: term[0] != 1)
    total = total if factor == 1 else total * factor
    for factor, item in rest:
        if abs(factor) == 1:
            total = total + item if factor > 0 else total - item
        else:
            total = intrinsic("fmuladd", item, factor, total)
    return total
