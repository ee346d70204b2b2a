"""What a layer demands of its inputs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from rtensor._engine.core.dtypes import as_dtype
from rtensor._engine.core.shape import TensorShape, as_dims
from rtensor._engine.core.tensor import TensorLike
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.sparse_tensor import SparseTensor


class InputSpec:
    """A dtype, a shape, a rank or bounds on it, and the sizes of some `axes`. `None` allows anything."""

    def __init__(
        self,
        dtype: Any = None,
        shape: Any = None,
        ndim: int | None = None,
        max_ndim: int | None = None,
        min_ndim: int | None = None,
        axes: Mapping[int, Any] | None = None,
    ) -> None:
        self.dtype = None if dtype is None else as_dtype(dtype).name
        self.shape, self.ndim = shape, ndim if shape is None else len(shape)
        self.max_ndim, self.min_ndim = max_ndim, min_ndim
        self.axes = {int(axis): size for axis, size in (axes or {}).items()}

    def get_config(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> InputSpec:
        return cls(**config)

    def _unmet_by(self, x: Any) -> str | None:
        """The first demand that `x` fails."""
        dims = as_dims(x.shape)
        if self.dtype is not None and x.dtype.base_dtype.name != self.dtype:
            return f"dtype {self.dtype}"
        if dims is None:
            return "a known rank" if (self.ndim, self.min_ndim, self.max_ndim) != (None, None, None) else None
        if self.ndim not in (None, len(dims)):
            return f"rank {self.ndim}"
        if self.min_ndim is not None and len(dims) < self.min_ndim:
            return f"rank {self.min_ndim} or more"
        if self.max_ndim is not None and len(dims) > self.max_ndim:
            return f"rank {self.max_ndim} or less"
        for axis, size in self.axes.items():
            if not (-len(dims) <= axis < len(dims) and TensorShape([size]).is_compatible_with([dims[axis]])):
                return f"size {size} on axis {axis}"
        return None if x.shape.is_compatible_with(self.shape) else f"shape {self.shape}"

    def __repr__(self) -> str:
        given = (f"{key}={value}" for key, value in vars(self).items() if value not in (None, {}))
        return f"InputSpec({', '.join(given)})"


def check_inputs(specs: list[InputSpec | None], inputs: list[Any], layer: str) -> None:
    if len(specs) != len(inputs):
        raise ValueError(f"Layer {layer} expects {len(specs)} inputs, but it received {len(inputs)}.")
    for index, (spec, x) in enumerate(zip(specs, inputs, strict=True)):
        if spec is not None and (
            demand := spec._unmet_by(x if isinstance(x, TensorLike | SparseTensor) else convert(x))
        ):
            raise ValueError(f"Input {index} of layer {layer} is incompatible with the layer: {x!r} needs {demand}.")
