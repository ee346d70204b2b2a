"""The bits of integers."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.dtypes import INTEGER
from rtensor._engine.core.static import Array
from rtensor._engine.ops.elementwise import binary, unary


def _places(xp: Any, y: Array) -> Any:
    """A shift is by no less than 0, and by less than the number of bits."""
    return xp.clip(y, 0, 8 * y.dtype.itemsize - 1)


bitwise_and = binary("BitwiseAnd", "The bits that are set in both.", INTEGER, None, kernel=lambda xp, x, y: x & y)
bitwise_or = binary("BitwiseOr", "The bits that are set in either.", INTEGER, None, kernel=lambda xp, x, y: x | y)
bitwise_xor = binary("BitwiseXor", "The bits that differ.", INTEGER, None, kernel=lambda xp, x, y: x ^ y)
invert = unary("Invert", "Every bit, flipped.", INTEGER, None, kernel=lambda xp, x: ~x)
left_shift = binary("LeftShift", "`x << y`.", INTEGER, None, kernel=lambda xp, x, y: x << _places(xp, y))
right_shift = binary(
    "RightShift", "`x >> y`, which keeps the sign.", INTEGER, None, kernel=lambda xp, x, y: x >> _places(xp, y)
)
