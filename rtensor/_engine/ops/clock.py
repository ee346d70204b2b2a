"""The time of day."""

import time

import numpy as np

from rtensor._engine.core.dtypes import float64
from rtensor._engine.core.opdef import OpDef, register
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import apply
from rtensor._engine.ops.shape_rules import scalar_shape

register(OpDef(
    "Timestamp", (), scalar_shape, lambda xp: np.float64(time.time()), (float64,), output_names=("ts",),
    has_effects=True, is_repeatable=True,
))  # fmt: skip


def timestamp(name: str | None = None) -> Tensor:
    """The seconds since 1970, when the op runs."""
    return apply("Timestamp", name=name)
