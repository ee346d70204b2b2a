"""HDF5 files, through h5py. A file can point into any other and state any size, so reading trusts neither."""

from __future__ import annotations

import itertools
import math
import os
import struct
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, BinaryIO

import numpy as np

from rtensor._engine.core.limits import MEMORY
from rtensor._engine.core.static import Array
from rtensor._formats import durable, hdf5_heaps, hdf5_lengths
from rtensor._formats.paths import local_path

#: The most elements that are read for each byte of a file. Deflate can reach 1,032.
MOST_PACKING = 10_000
#: Fewer bytes of a file cannot hold a chunk. HDF5 spends kilobytes on each that it reads, even one that is not stored.
_LEAST_CHUNK_BYTES = 8
#: The most bytes in an attribute: HDF5's 64 KiB for an object's header, less some for the rest of it.
_ATTRIBUTE_BYTES = 64_512
#: How many links HDF5 itself follows for one path.
_MOST_LINKS = 16
_SIGNATURE = b"\x89HDF\r\n\x1a\n"
#: What reading a damaged file raises. `OverflowError` is from a Python file that HDF5 sends to a wild address.
_DAMAGE = (OSError, KeyError, RuntimeError, TypeError, ValueError, AttributeError, OverflowError, struct.error)


def require_h5py() -> Any:
    try:
        import h5py
    except ModuleNotFoundError:
        raise ImportError("HDF5 files need h5py. Install it with: pip install h5py") from None
    return h5py


def is_path(target: Any) -> bool:
    return isinstance(target, str | bytes | os.PathLike)


def has_signature(path: Any) -> bool:
    """Whether this is a file that starts as HDF5 does."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(len(_SIGNATURE)) == _SIGNATURE


class Reader:
    """The groups, attributes and numbers of one file. What is amiss is an `OSError` that names the file."""

    def __init__(self, root: Any, raw: BinaryIO | None = None) -> None:
        """`raw` is what h5py was given, if that was no path."""
        self._raw = raw
        #: The addresses of the groups and datasets whose text has been checked.
        self._checked: set[int] = set()
        self.root, self.filename = root, root.file.filename
        self._size = root.file.id.get_filesize()
        self._elements_left, self._chunks_left = MOST_PACKING * self._size, self._size // _LEAST_CHUNK_BYTES

    def error(self, complaint: object) -> OSError:
        return OSError(f"Cannot read {self.filename}: {complaint}")

    @contextmanager
    def _damage(self, what: str) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            raise self.error(f"{what}: {error}") from None

    def _check_text(self, owner: Any, stored: Any) -> None:
        """On damaged text HDF5 crashes, hangs or takes gigabytes. `stored` is the id of `owner` or an attribute."""
        h5py, kind = require_h5py(), stored.get_type()
        if kind.get_class() != h5py.h5t.STRING:
            raise ValueError("it is not text")
        if not kind.is_variable_str() or not (self._raw or os.path.isfile(self.filename)):
            return
        if kind.get_super().get_size() != 1:
            raise ValueError("its characters are not bytes")
        if (address := h5py.h5o.get_info(owner.id).addr) in self._checked:
            return
        with nullcontext(self._raw) if self._raw else open(self.filename, "rb") as raw:
            if not self._checked:
                hdf5_heaps.check(raw)
            if (length := self._stated_length(raw, owner, address)) > self._size:
                raise ValueError(f"its strings of {length:,} bytes are too large for the file")
        self._checked.add(address)

    def _stated_length(self, raw: BinaryIO, owner: Any, address: int) -> int:
        """Of all its strings. It is 0 for a file that is being written, and for one without 64-bit addresses."""
        file = owner.file
        if file.mode != "r" or file.id.get_create_plist().get_sizes() != (8, 8):
            return 0
        if isinstance(owner, require_h5py().Group):
            return hdf5_lengths.in_attributes(raw, file.userblock_size, address)
        if (offset := owner.id.get_offset()) is None or owner.size > self._size:
            raise ValueError("its strings are not stored in one piece")
        return hdf5_lengths.in_dataset(raw, offset, owner.size)

    def member(self, group: Any, path: str) -> Any:
        """Links are followed only within the file. HDF5 would follow one to another file on the way."""
        h5py, names, links_left = require_h5py(), path.split("/")[::-1], _MOST_LINKS
        with self._damage(f"{path!r} in {group.name!r}"):
            while names:
                if (name := names.pop()) in ("", "."):
                    continue
                if isinstance(link := group.get(name, getlink=True), h5py.HardLink):
                    group = group[name]
                elif isinstance(link, h5py.SoftLink) and links_left:
                    group, links_left = group.file if link.path.startswith("/") else group, links_left - 1
                    names += link.path.split("/")[::-1]
                else:
                    raise ValueError("it is missing" if link is None else "it is a link to another file, or in a loop")
        return group

    def has(self, group: Any, path: str) -> bool:
        first, _, rest = path.strip("/").partition("/")
        with self._damage(repr(group.name)):
            is_there = bool(first and group.id.links.exists(first.encode()))
        return is_there and (not rest or self.has(self.member(group, first), rest))

    def _strings(self, group: Any, name: str) -> Any:
        """Keras writes an empty list as numbers."""
        attribute = group.attrs.get_id(name)
        if attribute.shape != (0,):
            self._check_text(group, attribute)
        return group.attrs[name]

    def text(self, group: Any, name: str) -> str | None:
        """An attribute that is a string."""
        with self._damage(f"the attribute {name} of {group.name!r}"):
            return _decoded(self._strings(group, name)) if name in group.attrs else None

    def texts(self, group: Any, name: str) -> list[str]:
        """An attribute that is a list of strings, perhaps in numbered parts."""
        with self._damage(f"the attribute {name} of {group.name!r}"):
            numbered = itertools.takewhile(group.attrs.__contains__, (f"{name}{part}" for part in itertools.count()))
            keys = [name] if name in group.attrs else numbered
            return [_decoded(x) for key in keys for x in self._strings(group, key)]

    def dataset(self, group: Any, path: str, kinds: str = "biufc") -> Any:
        """One that holds its own values, of one of these NumPy kinds. They are not read yet."""
        found = self.member(group, path)
        with self._damage(repr(found.name)):
            if not isinstance(found, require_h5py().Dataset) or found.dtype.kind not in kinds or found.shape is None:
                raise ValueError(f"it is no array of {'numbers' if 'f' in kinds else 'text'}")
            if found.dtype.kind == "O":
                self._check_text(found, found.id)
            if found.external or found.is_virtual:
                raise ValueError("it is stored in other files")
        return found

    def array(self, dataset: Any) -> Array:
        with self._damage(repr(dataset.name)):
            shape, item_size = dataset.shape, dataset.dtype.itemsize
            chunk = dataset.chunks or [max(size, 1) for size in shape]
            self._elements_left -= math.prod(shape) * (item_size if dataset.dtype.kind == "S" else 1)
            self._chunks_left -= math.prod(-(-size // part) for size, part in zip(shape, chunk, strict=True))
            if self._elements_left < 0:
                raise ValueError(f"its shape {shape} is too large for the file")
            if self._chunks_left < 0 or (dataset.chunks and math.prod(chunk) > MOST_PACKING * self._size):
                raise ValueError(f"its chunks of shape {dataset.chunks} are too many or too large for the file")
            if math.prod(shape) * item_size > MEMORY:
                raise ValueError(f"its shape {shape} is too large for this machine's memory")
            return np.asarray(dataset)


def _decoded(value: Any) -> str:
    """h5py gives text or bytes, depending on its version and on how the string is stored."""
    return value.encode(errors="surrogateescape").decode() if isinstance(value, str) else bytes.decode(value)


@contextmanager
def reading(source: Any) -> Iterator[Reader]:
    """`source` is a path, a binary file, or an open group of h5py's."""
    h5py = require_h5py()
    try:
        is_open = isinstance(source, h5py.Group)
        opened = nullcontext(source) if is_open else h5py.File(local_path(source) if is_path(source) else source, "r")
    except OSError as error:
        raise type(error)(f"Cannot read {source} as HDF5: {error}") from None
    except OverflowError as error:
        raise OSError(f"Cannot read {source} as HDF5: {error}") from None
    with opened as root:
        yield Reader(root, None if is_open or is_path(source) else source)


@contextmanager
def writing(target: Any) -> Iterator[Any]:
    """A group to fill. A path gets its new file in one step, and only if the block ends well."""
    h5py = require_h5py()
    if not is_path(target):
        with nullcontext(target) if isinstance(target, h5py.Group) else h5py.File(target, "w") as root:
            yield root
            root.file.flush()
        return
    path = os.path.realpath(local_path(target))
    try:
        with durable.scratch(f"{path}.tmp{uuid.uuid4().hex}") as draft:
            with open(draft, "x+b") as raw:
                with h5py.File(raw, "w") as root:
                    yield root
                durable.sync(raw)
            durable.rename(draft, path)
    except OSError as error:
        raise OSError(error.errno, f"Cannot write {path}: {error.strerror or error}") from error


def write_text(group: Any, name: str, text: str) -> None:
    """As bytes of variable length, which have no limit, and which h5py 2 reads as bytes."""
    group.attrs.create(name, text.encode(), dtype=require_h5py().string_dtype("ascii"))


def write_texts(group: Any, name: str, texts: Sequence[str]) -> None:
    """In numbered parts, if one attribute cannot hold them."""
    items = np.array([text.encode() for text in texts], bytes)
    if not (count := _ATTRIBUTE_BYTES // items.itemsize):
        raise ValueError(f"HDF5 cannot hold a name of {items.itemsize} bytes in {name}.")
    parts = [items[start : start + count] for start in range(0, len(items) or 1, count)]
    for number, part in enumerate(parts):
        group.attrs[name if len(parts) == 1 else f"{name}{number}"] = part
