"""h5py 2's default mode, and its reading of strings: bytes if they are stored as ASCII, and text if as UTF-8."""

import os
from typing import Any

import h5py
import numpy as np


def _variable_length_encoding(dtype: Any) -> str | None:
    string = h5py.check_string_dtype(dtype)
    return string.encoding if string and string.length is None else None


class _EmptyList(np.ndarray[Any, Any]):
    """What an empty list comes back as. Old code tests its truth, which NumPy 2.2 began to refuse."""

    def __bool__(self) -> bool:
        return False


def attribute(attrs: Any, name: str) -> Any:
    found = attrs[name]
    if isinstance(found, np.ndarray) and found.shape == (0,):
        return found.view(_EmptyList)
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


def open_file(file: Any, name: Any, mode: str | None = None, *args: Any, **options: Any) -> None:
    """With no mode, a file was opened for writing too if it could be, and was made if it did not exist."""
    if mode is None:
        is_read_only = isinstance(name, str | os.PathLike) and os.path.exists(name) and not os.access(name, os.W_OK)
        mode = "r" if is_read_only else "a"
    h5py.File.__init__(file, name, mode, *args, **options)
