"""`tf.compat`: the namespaces of TensorFlow 1 and 2, and helpers for code that serves both."""

import numbers
import os
from typing import TYPE_CHECKING, Any

import numpy as np

from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.ops.shape_queries import dimension_at_index, dimension_value

if TYPE_CHECKING:
    from rtensor.compat import v1 as v1
    from rtensor.compat import v2 as v2
    from rtensor.compat._horizon import forward_compatibility_horizon as forward_compatibility_horizon
    from rtensor.compat._horizon import forward_compatible as forward_compatible

__all__ = [
    "as_bytes", "as_str", "as_str_any", "as_text", "bytes_or_text_types", "complex_types", "dimension_at_index",
    "dimension_value", "integral_types", "path_to_str", "real_types",
]  # fmt: skip

bytes_or_text_types = (bytes, str)
integral_types = (numbers.Integral, np.integer)
real_types = (numbers.Real, np.integer, np.floating)
complex_types = (numbers.Complex, np.number)


def as_bytes(bytes_or_text: Any, encoding: str = "utf-8") -> bytes:
    """Text or bytes, as bytes."""
    if not isinstance(bytes_or_text, str | bytes | bytearray):
        raise TypeError(f"Expected binary or unicode string, got {bytes_or_text!r}")
    return bytes_or_text.encode(encoding) if isinstance(bytes_or_text, str) else bytes(bytes_or_text)


def as_text(bytes_or_text: Any, encoding: str = "utf-8") -> str:
    """Text or bytes, as text."""
    return bytes_or_text if isinstance(bytes_or_text, str) else as_bytes(bytes_or_text).decode(encoding)


as_str = as_text


def as_str_any(value: Any) -> str:
    """`str(value)`, except that bytes are decoded."""
    return as_text(value) if isinstance(value, bytes) else str(value)


def path_to_str(path: Any) -> Any:
    """A path object as text, and anything else as it is."""
    return os.fsdecode(path) if isinstance(path, os.PathLike) else path


declare_names(__name__)
