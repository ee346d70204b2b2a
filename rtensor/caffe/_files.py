"""Reading and writing Caffe's files: messages as text and as bytes, and HDF5."""

from __future__ import annotations

import codecs
import importlib
import math
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from google.protobuf import text_format
from google.protobuf.message import DecodeError, Message

from rtensor._engine.core.static import Array
from rtensor._formats import durable, hdf5
from rtensor._formats.graphs import model_files
from rtensor._formats.paths import stored_name
from rtensor._formats.protos import schema
from rtensor._formats.protos.text import from_text
from rtensor.caffe._errors import CaffeError, blaming, require, show
from rtensor.caffe._unknown_fields import explained
from rtensor.caffe.proto import caffe_pb2

PathLike = str | os.PathLike[str]

_OTHER_FOLDER = "RTENSOR_CAFFE_SNAPSHOT_DIR"

#: On the wire, packed floats are their bytes. Through this, none has to become a Python object.
_PackedBlob = schema.declare(schema.message("Packed", "bytes data = 5", "bytes diff = 6"), package="caffe").Packed


def _read_bytes(path: PathLike) -> bytes:
    try:
        return model_files.contents_of(path)
    except (OSError, ValueError) as error:
        raise CaffeError(f"Could not open file {path}: {getattr(error, 'strerror', error)}.") from None


def read_text(path: PathLike) -> str:
    """Caffe does not look at the bytes of a comment, so they may be in any encoding."""
    return _read_bytes(path).decode("utf-8-sig", "replace")


def read_list(path: PathLike) -> list[str]:
    """The lines of a list of files. Their names are bytes, in whatever encoding the file system has them."""
    lines = _read_bytes(path).removeprefix(codecs.BOM_UTF8).splitlines()
    listed = [stored_name(line.strip()) for line in lines if line.strip()]
    require(listed, f"{path} lists no file.")
    return listed


def read_definition(kind: Any, source: Any) -> tuple[Any, str]:
    """A new message of this kind, from a text file or from a message; and what errors are to call it."""
    if isinstance(source, Message):
        require(source.DESCRIPTOR.name == kind.__name__, f"Expected a {kind.__name__}, not a {type(source).__name__}.")
        origin = f"the given {kind.__name__}"
        if isinstance(source, kind):
            return kind.FromString(source.SerializeToString()), origin
        text = text_format.MessageToString(source)  # a fork's class has other numbers for its fields
    else:
        origin, text = os.fspath(source), read_text(source)
    try:
        return from_text(text, kind, is_strict=True), origin
    except ValueError as error:
        raise CaffeError(f"{origin}, {explained(str(error), text, kind)}") from None


def parse_binary(kind: Any, contents: bytes, origin: PathLike) -> Any:
    message = kind()
    try:
        message.MergeFromString(contents)
    except DecodeError:
        names = [layer.name for field in ("layer", "layers") for layer in getattr(message, field, ()) if layer.name]
        place = f" after layer {names[-1]!r}" if names else ""
        raise CaffeError(f"{origin} is cut short or damaged{place}, or is not a binary {kind.__name__}.") from None
    return message


def read_binary(kind: Any, path: PathLike) -> Any:
    return parse_binary(kind, _read_bytes(path), path)


def check_target(field: str, path: str, origin: PathLike) -> None:
    """Hold what a prototxt would write to the working folder, the prototxt's own, and one that the user names."""
    folder = Path(os.path.dirname(path)).resolve()
    allowed = (os.curdir, os.path.dirname(origin), os.environ.get(_OTHER_FOLDER, os.curdir))
    require(
        any(folder.is_relative_to(Path(each).resolve()) for each in allowed),
        f"Its {field} {path!r} leads out of the working folder, and out of its own. "
        f"To allow that, set {_OTHER_FOLDER}={folder}.",
    )


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A file to write. It takes the place of an earlier one only when it is complete."""
    with blaming(f"Cannot write {path}"), durable.scratch(f"{os.fspath(path)}.{uuid.uuid4().hex}.tmp") as draft:
        with durable.new_file(draft) as file:
            yield file
        durable.rename(draft, os.fspath(path))


def write_binary(message: Any, path: PathLike) -> None:
    with replacing(path) as file:
        file.write(message.SerializeToString())


def blob_shape(proto: Any) -> tuple[int, ...]:
    """Older files have four sizes for every blob."""
    older = ("num", "channels", "height", "width")
    return (
        tuple(getattr(proto, field) for field in older) if any(map(proto.HasField, older)) else tuple(proto.shape.dim)
    )


def blob_values(proto: Any, is_diff: bool = False) -> Array:
    numbers = (proto.double_diff or proto.diff) if is_diff else (proto.double_data or proto.data)
    shape = blob_shape(proto)
    require(len(numbers) == math.prod(shape), f"A blob of shape {show(shape)} holds {len(numbers)} numbers.")
    return np.array(numbers, np.float32).reshape(shape)


def blob_proto(data: Array, diff: Array | None = None) -> Any:
    arrays = {"data": data} if diff is None else {"data": data, "diff": diff}
    packed = _PackedBlob(**{field: array.astype("<f4", copy=False).tobytes() for field, array in arrays.items()})
    proto = caffe_pb2.BlobProto(shape={"dim": data.shape})
    proto.MergeFromString(packed.SerializeToString())
    return proto


def optional_library(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        raise CaffeError(f"This needs {name}. Install it with: pip install {name}") from None


def is_hdf5(path: PathLike) -> bool:
    return os.fspath(path).endswith((".h5", ".hdf5"))


@contextmanager
def reading_hdf5(path: PathLike) -> Iterator[hdf5.Reader]:
    with blaming(f"Cannot read {path}"), optional_library("h5py").File(path, "r") as file:
        try:
            yield _Reader(file)
        except (AttributeError, KeyError, RuntimeError, TypeError) as error:  # h5py's, for damage or another layout
            raise CaffeError(error) from None


class _Reader(hdf5.Reader):
    def error(self, complaint: object) -> OSError:
        """`reading_hdf5` names the file."""
        return OSError(complaint)


@contextmanager
def writing_hdf5(path: PathLike) -> Iterator[Any]:
    with replacing(path) as raw, optional_library("h5py").File(raw, "w") as file:
        yield file


def floats(file: hdf5.Reader, group: Any, name: str) -> Array:
    return file.array(file.dataset(group, name, "biuf")).astype(np.float32, copy=False)
