"""Writing and deleting a bundle, such that at every moment its prefix names a whole one or none."""

from __future__ import annotations

import copy
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, BinaryIO

from rtensor._engine.core import errors
from rtensor._engine.core.dtypes import as_dtype
from rtensor._engine.core.static import Array
from rtensor._formats import durable
from rtensor._formats.checkpoints import bundle, table
from rtensor._formats.checkpoints.bundle_reader import BundleReader
from rtensor._formats.checkpoints.turns import in_turn
from rtensor._formats.protos.tensors import shape_proto

# Drafts have fixed names, so that each save clears away what a killed one left. Hence saves take turns.
_DRAFTS = _DATA_DRAFT, _LINK_DRAFT, _INDEX_DRAFT = ".data.tmp", ".link.tmp", ".index.tmp"


@in_turn
def write(prefix: str, tensors: Mapping[str, Array], parts: Sequence[tuple[str, bundle.Part, Array]] = ()) -> None:
    """Save tensors, and parts of others, in one shard. As in TensorFlow, the last folder is made if it is missing."""
    for name in (*tensors, *(name for name, _, _ in parts)):
        if name[:1] in ("", "\0") or len(name.encode()) > table.KEY_LIMIT:
            rule = f"A name has 1 to {table.KEY_LIMIT} bytes, and does not start with NUL."
            raise errors.InvalidArgumentError(None, None, f"Cannot save a tensor as {name[:80]!r}. {rule}")
    with durable.op_errors(f"write the checkpoint {prefix}"):
        if not os.path.exists(folder := os.path.dirname(prefix) or os.curdir):
            with suppress(FileExistsError):  # another process was quicker
                os.mkdir(folder)
        with durable.scratch(prefix + _DATA_DRAFT) as draft:
            with durable.new_file(draft) as file:
                entries = {name.encode(): _append(file, array) for name, array in tensors.items()}
                for name, part, array in parts:
                    entries.setdefault(name.encode(), _entry(array, part.shape)).slices.append(part.place)
                    entries[bundle.slice_key(name.encode(), part.place.extent)] = _append(file, array)
            _install(prefix, [draft], entries)


@in_turn
def merge(sources: Sequence[str], prefix: str) -> None:
    """Turn bundles from `write` into the shards of one bundle."""
    entries: dict[bytes, Any] = {}
    for shard, reader in enumerate(map(BundleReader, sources)):
        for key, entry in ({name.encode(): x for name, x in reader.entries.items()} | reader.parts).items():
            if key in entries:  # a partitioned variable, with parts in several shards
                entries[key].slices.extend(entry.slices)
            else:
                entries[key] = copy.copy(entry)
                entries[key].shard_id = 0 if entry.slices else shard
    with durable.op_errors(f"write the checkpoint {prefix}"):
        _install(prefix, [bundle.shard_path(source, 0, 1) for source in sources], entries)
    for source in sources:
        remove(source)


@in_turn
def remove(prefix: str) -> None:
    """Delete whatever there is of a bundle, the index first."""
    with durable.op_errors(f"delete the checkpoint {prefix}"), suppress(FileNotFoundError):
        shards = bundle.shards_on_disk(prefix)
        for path in (bundle.index_path(prefix), *shards, *(prefix + ending for ending in _DRAFTS)):
            durable.remove(path)


def _append(file: BinaryIO, array: Array) -> Any:
    pieces, checksum = bundle.pack(array)
    offset = file.tell()
    for piece in pieces:
        file.write(memoryview(piece))  # type: ignore[arg-type]
    return _entry(array, array.shape, offset=offset, size=file.tell() - offset, crc32c=checksum)


def _entry(array: Array, shape: tuple[int, ...], **place: int) -> Any:
    return bundle.Entry(dtype=as_dtype(array.dtype).as_datatype_enum, shape=shape_proto(shape), **place)


def _install(prefix: str, drafts: Sequence[str], entries: Mapping[bytes, Any]) -> None:
    """Make finished files the shards of `prefix`.

    A shard and the index cannot be replaced in one rename. But a shard's name holds the number of shards, which the
    index states, so replacing the index alone switches from one set of names to another. If the old bundle has the
    names that the new one needs, the new one first goes in as if it had one more shard, to which nothing refers.
    """
    count = len(drafts)
    try:
        if _shard_count(prefix) == count:
            for shard, draft in enumerate(drafts):
                with durable.scratch(prefix + _LINK_DRAFT) as link:
                    durable.duplicate(draft, link)
                    durable.rename(link, bundle.shard_path(prefix, shard, count + 1))
            _write_index(prefix, count + 1, entries)
        for shard, draft in enumerate(drafts):
            durable.rename(draft, bundle.shard_path(prefix, shard, count))
        _write_index(prefix, count, entries)
    finally:
        _remove_unused_shards(prefix)


def _shard_count(prefix: str) -> int | None:
    """The number of shards that the index states now: 0 without an index, and `None` if it cannot be understood."""
    try:
        return BundleReader(prefix).shard_count if os.path.exists(bundle.index_path(prefix)) else 0
    except (errors.DataLossError, errors.UnimplementedError):
        return None


def _remove_unused_shards(prefix: str) -> None:
    if (count := _shard_count(prefix)) is not None:
        for path in bundle.shards_on_disk(prefix):
            if int(path.rpartition("-")[2]) != count:
                durable.remove(path)


def _write_index(prefix: str, shard_count: int, entries: Mapping[bytes, Any]) -> None:
    header = bundle.Header(num_shards=shard_count, version={"producer": bundle.VERSION})
    records = {key: entry.SerializeToString() for key, entry in entries.items()}
    with durable.scratch(prefix + _INDEX_DRAFT) as draft:
        with durable.new_file(draft) as file:
            file.write(table.encode({bundle.HEADER_KEY: header.SerializeToString(), **records}))
        durable.rename(draft, bundle.index_path(prefix))
