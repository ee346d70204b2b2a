"""What the readers of both forms of checkpoint share: finding a tensor by name, and putting its parts together."""

from __future__ import annotations

import math
import os
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from rtensor._engine.core import errors
from rtensor._engine.core.dtypes import DType, as_dtype, float32, string
from rtensor._engine.core.static import Array
from rtensor._formats.checkpoints import bundle
from rtensor._formats.checkpoints.table import Damaged, Unreadable
from rtensor._formats.durable import op_errors
from rtensor._formats.protos.tensors import BFLOAT16

_RANK_LIMIT = 64  # NumPy's
OUTDATED = "the checkpoint was overwritten or deleted after it was opened"


@contextmanager
def data_loss(subject: str) -> Iterator[None]:
    try:
        yield
    except (Damaged, DecodeError, UnicodeDecodeError) as error:
        raise errors.DataLossError(None, None, f"{subject} is damaged: {error}.") from None
    except Unreadable as error:
        raise errors.DataLossError(None, None, f"{subject} cannot be read: {error}.") from None


class SavedTensors(ABC):
    """A checkpoint, from which tensors are read one at a time. It holds no file open.

    Each size is held against the files before memory is set aside, and each checksum is verified.
    """

    prefix: str
    #: The `bundle.Entry` of each tensor, in order of name. Readers of the same files may share them.
    entries: Mapping[str, Any]
    #: The files that `entries` came from, as they were then.
    _opened: Mapping[str, os.stat_result]

    @abstractmethod
    def _read_whole(self, entry: Any, dtype: DType) -> Array:
        """A tensor whose entry lists no parts."""

    @abstractmethod
    def _read_part(self, name: str, extents: Sequence[Any], shape: tuple[int, ...]) -> Array:
        """The part of a tensor that lies at `extents`, and so has this shape."""

    @abstractmethod
    def _stored_bytes(self) -> int:
        """The most bytes of values that the files can hold."""

    def is_outdated(self) -> bool:
        """Whether a later save has replaced or deleted this checkpoint."""
        try:
            return any(_version(os.stat(path)) != _version(then) for path, then in self._opened.items())
        except FileNotFoundError:
            return True

    def _entry(self, name: str) -> Any:
        if name not in self.entries:
            hint = "tf.train.list_variables shows what it holds."
            raise errors.NotFoundError(None, None, f"Key {name} not found in checkpoint {self.prefix}. {hint}")
        return self.entries[name]

    def shape(self, name: str) -> tuple[int, ...]:
        return shape_of(self._entry(name))

    def dtype(self, name: str) -> DType:
        entry = self._entry(name)
        if entry.dtype == BFLOAT16:
            return float32
        try:
            return as_dtype(entry.dtype).base_dtype
        except TypeError:
            complaint = f"{name} in {self.prefix} has the type {bundle.type_name(entry)}, which rtensor does not have."
            raise errors.UnimplementedError(None, None, complaint) from None

    def has_part(self, name: str, part: bundle.Part) -> bool:
        """Whether just this part of a variable was saved as one piece."""
        return any(piece == part.place for piece in self._entry(name).slices)

    def read(self, name: str, part: bundle.Part | None = None) -> Array:
        """A new array with the tensor of this name, put together if it is partitioned, or with a part that it has."""
        entry, dtype = self._entry(name), self.dtype(name)
        with op_errors(f"read {name} from {self.prefix}"), data_loss(f"The tensor {name} in {self.prefix}"):
            _check_shape(shape_of(entry), dtype)
            try:
                if part is not None:
                    sizes = tuple(axis.stop - axis.start for axis in bundle.region(part.place.extent, shape_of(entry)))
                    return self._read_part(name, part.place.extent, sizes)
                return self._read_parts(name, entry, dtype) if entry.slices else self._read_whole(entry, dtype)
            except (Damaged, FileNotFoundError):
                if self.is_outdated():
                    raise Unreadable(OUTDATED) from None
                raise

    def _read_parts(self, name: str, entry: Any, dtype: DType) -> Array:
        shape = shape_of(entry)
        regions = [bundle.region(piece.extent, shape) for piece in entry.slices]
        shapes = [tuple(axis.stop - axis.start for axis in region) for region in regions]
        if sum(map(math.prod, shapes)) != math.prod(shape):
            raise Damaged("its parts do not add up to its shape")
        if math.prod(shape) > self._stored_bytes():
            raise Damaged("its files are cut short")
        parts = (self._read_part(name, piece.extent, sizes) for piece, sizes in zip(entry.slices, shapes, strict=True))
        if len(regions) == 1:
            return next(parts)
        array, is_filled = np.empty(shape, dtype._numpy), np.zeros(shape, bool)
        for region, part in zip(regions, parts, strict=True):
            array[region], is_filled[region] = part[()], True
        if not is_filled.all():
            raise Damaged("its parts overlap")
        return array

    def object_graph(self) -> Any:
        """The objects of an object-based checkpoint, or `None` for one of another kind."""
        key = bundle.OBJECT_GRAPH_KEY
        if key not in self.entries or (self.dtype(key), self.shape(key)) != (string, ()):
            return None
        with data_loss(f"The list of objects in {self.prefix}"):
            graph = bundle.ObjectGraph.FromString(self.read(key).item())
            numbers = [0, *(edge.node_id for node in graph.nodes for edge in node.children)]
            numbers += [slot.slot_variable_node_id for node in graph.nodes for slot in node.slot_variables]
            if not 0 <= min(numbers) <= max(numbers) < len(graph.nodes):
                raise Damaged("it refers to an object that it lacks")
        return graph

    def keys_by_variable_name(self) -> dict[str, str]:
        """For an object-based checkpoint, the key of each variable whose name no other one has."""
        graph = self.object_graph()
        tensors = [tensor for node in (graph.nodes if graph else ()) for tensor in node.attributes]
        uses = Counter(tensor.full_name for tensor in tensors)
        return {tensor.full_name: tensor.checkpoint_key for tensor in tensors if uses[tensor.full_name] == 1}


def _version(status: os.stat_result) -> tuple[int, int]:
    return status.st_ino, status.st_mtime_ns


def shape_of(entry: Any) -> tuple[int, ...]:
    return tuple(dim.size for dim in entry.shape.dim)


def _check_shape(shape: tuple[int, ...], dtype: DType) -> None:
    if len(shape) > _RANK_LIMIT:
        raise Unreadable(f"its rank is over the limit of {_RANK_LIMIT}")
    if min(shape, default=0) < 0 or math.prod(filter(None, shape)) * dtype._numpy.itemsize >> 63:
        raise Damaged(f"no array has the shape {list(shape)}")
