"""Keeping TensorFlow's count of ops where we need fewer: under a graph seed, that count seeds the next random op."""

from __future__ import annotations

from rtensor.core.context import executing_eagerly
from rtensor.ops.dependencies import no_op


def skip_ops(count: int) -> None:
    """Stand in for ops that TensorFlow makes here."""
    for _ in range(0 if executing_eagerly() else count):
        no_op("skipped")
