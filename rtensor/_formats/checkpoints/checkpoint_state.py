"""The `checkpoint` file: a message in text form, which names the newest checkpoint in a folder and those kept."""

from __future__ import annotations

import io
import os
from typing import Any

from google.protobuf import text_format

from rtensor._engine.core import errors
from rtensor._formats import durable
from rtensor._formats.protos.schema import declare, message
from rtensor._formats.protos.text import from_text

SIZE_LIMIT = 16 << 20

CheckpointState = declare(
    message(
        "CheckpointState",
        "string model_checkpoint_path = 1",
        "repeated string all_model_checkpoint_paths = 2",
        "repeated double all_model_checkpoint_timestamps = 3",
        "double last_preserved_timestamp = 4",
    )
).CheckpointState


def read(path: str) -> Any:
    """The state, with its paths as they are written."""
    with (
        durable.op_errors("read the checkpoint state"),
        io.TextIOWrapper(durable.open_to_read(path), "utf-8-sig") as file,
    ):
        if os.fstat(file.fileno()).st_size > SIZE_LIMIT:
            raise _unreadable(path, f"it is over the limit of {SIZE_LIMIT >> 20} MiB")
        try:
            return from_text(file.read(), CheckpointState)
        except ValueError as error:
            raise _unreadable(path, str(error)) from None


def _unreadable(path: str, reason: str) -> errors.DataLossError:
    form = 'It should be UTF-8 text such as: model_checkpoint_path: "model.ckpt-100", with any backslash doubled.'
    return errors.DataLossError(None, None, f"Cannot read the checkpoint state {path}: {reason.rstrip('.')}.\n{form}")


def write(path: str, state: Any) -> None:
    durable.write(path, text_format.MessageToString(state, as_utf8=False).encode())
