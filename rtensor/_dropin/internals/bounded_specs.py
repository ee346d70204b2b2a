"""`BoundedTensorSpec`, with which libraries for reinforcement learning describe actions."""

from __future__ import annotations

from typing import Any

import numpy as np

from rtensor._engine.core.dtypes import as_dtype
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.specs import TensorSpec
from rtensor._engine.core.static import Array
from rtensor._engine.ops.shape_queries import broadcast_static_shape


class BoundedTensorSpec(TensorSpec):
    """A `TensorSpec` whose elements lie between two bounds, which they may reach."""

    def __init__(self, shape: Any, dtype: Any, minimum: Any, maximum: Any, name: str | None = None) -> None:
        super().__init__(shape, dtype, name)
        self.minimum, self.maximum = self._bound(minimum, "minimum"), self._bound(maximum, "maximum")

    def _bound(self, value: Any, label: str) -> Array:
        if value is None:
            raise ValueError(f"A BoundedTensorSpec needs a {label}.")
        bound: Array = np.array(value, self.dtype.as_numpy_dtype)
        try:
            broadcast_static_shape(TensorShape(bound.shape), self.shape)
        except ValueError:
            raise ValueError(f"The {label} has shape {bound.shape}, which does not suit {self.shape}.") from None
        bound.flags.writeable = False
        return bound

    @classmethod
    def from_spec(cls, spec: Any) -> BoundedTensorSpec:  # type: ignore[override]
        """With the bounds of the spec, or else those of its dtype."""
        dtype = as_dtype(spec.dtype)
        bounds = getattr(spec, "minimum", dtype.min), getattr(spec, "maximum", dtype.max)
        return cls(spec.shape, dtype, *bounds, spec.name)

    def _serialize(self) -> tuple[Any, ...]:
        return self.shape, self.dtype, self.minimum.tolist(), self.maximum.tolist(), self.name

    def __repr__(self) -> str:
        return f"Bounded{super().__repr__()[:-1]}, minimum={self.minimum!r}, maximum={self.maximum!r})"
