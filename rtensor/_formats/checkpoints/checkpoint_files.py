"""From the prefix of a checkpoint to its files, and to the reader for their form."""

import os
import re
from collections.abc import Callable
from typing import TypeVar

from rtensor._engine.core.errors import DataLossError
from rtensor._formats.checkpoints import bundle, table
from rtensor._formats.checkpoints.bundle_reader import BundleReader
from rtensor._formats.checkpoints.saved_tensors import SavedTensors
from rtensor._formats.checkpoints.v1_reader import V1Reader
from rtensor._formats.durable import op_errors

#: How a state file names the shards of a V1 checkpoint.
_V1_SHARDS = re.compile(r"(.*)-\?{5}-of-(\d{5})")
_ATTEMPTS = 50

_Result = TypeVar("_Result")


def _v1_paths(prefix: str) -> list[str]:
    match = _V1_SHARDS.fullmatch(prefix)
    count = int(match[2]) if match else 0
    return [f"{match[1]}-{shard:05}-of-{count:05}" for shard in range(count)] if match and count else [prefix]


def main_file(prefix: str) -> str | None:
    """The index, or else the first file of a V1 checkpoint, if there is one."""
    return next(filter(os.path.exists, [bundle.index_path(prefix), _v1_paths(prefix)[0]]), None)


def is_v1(prefix: str) -> bool:
    path = _v1_paths(prefix)[0]
    if not os.path.isfile(path) or path.endswith(bundle.index_path("")):
        return False
    with op_errors(f"read {path}"), open(path, "rb") as file:
        return table.has_footer(file)


def open_checkpoint(prefix: str) -> SavedTensors:
    if main_file(prefix) in (None, bundle.index_path(prefix)):
        return BundleReader(prefix)
    if is_v1(prefix):
        return V1Reader(prefix, _v1_paths(prefix))
    raise DataLossError(None, None, _not_a_prefix(prefix))


def read_from(prefix: str, read: Callable[[SavedTensors], _Result]) -> _Result:
    """What `read` takes from one save of a checkpoint. It starts again if another save overwrites that meanwhile."""
    for _ in range(_ATTEMPTS - 1):
        reader = open_checkpoint(prefix)
        try:
            return read(reader)
        except DataLossError:
            if not reader.is_outdated():
                raise
    return read(open_checkpoint(prefix))


def _not_a_prefix(path: str) -> str:
    if os.path.isdir(path):
        return f"{path} is a folder, not a checkpoint. tf.train.latest_checkpoint(folder) names the newest one in it."
    return (
        f"{path} is not the prefix of a checkpoint: there is no {bundle.index_path(path)}. Leave off an ending such "
        "as .index, .meta or .data-00000-of-00001. If it is a V1 checkpoint, which is one file, it is cut short."
    )
