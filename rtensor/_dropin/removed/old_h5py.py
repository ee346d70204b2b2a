"""h5py 2's reading of strings: bytes if they are stored as ASCII, and text if as UTF-8."""

from typing import Any

import h5py
import numpy as np


def _variable_length_encoding(dtype: Any) -> str | None:
    string = h5py.check_string_dtype(dtype)
    return string.encoding if string and string.length is None else None


def attribute(attrs: Any, name: str) -> Any:
    found = attrs[name]
    if isinstance(found, h5py.Empty) or _variable_length_encoding(attrs.get_id(name).dtype) != "ascii":
        return found
    return np.frompyfunc(lambda text: text.encode("utf-8", "surrogateescape"), 1, 1)(found)


def set_attribute(attrs: Any, name: str, value: Any) -> None:
    """A list of byte strings was stored at a fixed length, and so came back as an array of `np.bytes_`."""
    is_bytes = isinstance(value, list | tuple) and all(isinstance(item, bytes) for item in value)
    attrs[name] = np.asarray(value) if is_bytes else value


def attribute_or_default(attrs: Any, name: str, default: Any = None) -> Any:
    return attribute(attrs, name) if name in attrs else default


def attributes(attrs: Any) -> Any:
    return {name: attribute(attrs, name) for name in attrs}.items()


def elements(dataset: Any, *index: Any, **options: Any) -> Any:
    is_text = _variable_length_encoding(dataset.dtype) == "utf-8"
    return (dataset.asstr() if is_text else dataset).__getitem__(*index, **options)


value = property(lambda dataset: elements(dataset, ()))
