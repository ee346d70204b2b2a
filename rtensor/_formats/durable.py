"""The steps from which a change to files is built, so that it survives a kill, a full disk or a power cut."""

from __future__ import annotations

import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from rtensor._engine.core import errors

_ERRORS = {
    **dict.fromkeys([errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EMFILE], errors.ResourceExhaustedError),
    **dict.fromkeys([errno.EACCES, errno.EPERM, errno.EROFS], errors.PermissionDeniedError),
    **dict.fromkeys([errno.EISDIR, errno.ENOTDIR], errors.FailedPreconditionError),
    errno.ENAMETOOLONG: errors.InvalidArgumentError,
    errno.ENOENT: errors.NotFoundError,
}


@contextmanager
def op_errors(action: str) -> Iterator[None]:
    """Turn the system's errors into TensorFlow's. `action` continues "Cannot "."""
    try:
        yield
    except OSError as error:
        raise _ERRORS.get(error.errno or 0, errors.UnknownError)(None, None, f"Cannot {action}: {error}") from error


@contextmanager
def scratch(path: str) -> Iterator[str]:
    """A name for a draft. No file has it when the block starts, or when it ends."""
    remove(path)  # one left by a kill may be a link to a file in use, which writing to it would ruin
    try:
        yield path
    finally:
        remove(path)


@contextmanager
def new_file(path: str) -> Iterator[BinaryIO]:
    """A file to write, whose contents are on the disk when the block ends."""
    with open(path, "xb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def duplicate(source: str, target: str) -> None:
    """Give a file a second name."""
    try:
        os.link(source, target)
    except OSError:  # FAT, and most mounted cloud drives, have no links
        with open(source, "rb") as original, new_file(target) as copy:
            shutil.copyfileobj(original, copy)


def rename(source: str, target: str) -> None:
    """Put a file in the place of another in one step, which reaches the disk before any later step."""
    os.replace(source, target)
    with suppress(OSError):  # not every system can sync a folder
        folder = os.open(os.path.dirname(target) or os.curdir, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def write(path: str, *contents: bytes) -> None:
    """Replace a file in one step. Several processes may do so at once."""
    with op_errors(f"write {path}"), scratch(f"{path}.tmp{uuid.uuid4().hex}") as draft:
        with new_file(draft) as file:
            file.writelines(contents)
        rename(draft, path)


def remove(path: str) -> None:
    """Delete a file if it is there."""
    with suppress(FileNotFoundError):
        os.remove(path)
