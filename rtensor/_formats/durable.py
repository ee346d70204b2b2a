"""The steps from which a change to files is built, so that it survives a kill, a full disk or a power cut."""

from __future__ import annotations

import errno
import io
import os
import shutil
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, TypeVar

from rtensor._engine.core import errors

_ERRORS = {
    **dict.fromkeys([errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EMFILE], errors.ResourceExhaustedError),
    **dict.fromkeys([errno.EACCES, errno.EPERM, errno.EROFS], errors.PermissionDeniedError),
    **dict.fromkeys([errno.EISDIR, errno.ENOTDIR], errors.FailedPreconditionError),
    errno.ENAMETOOLONG: errors.InvalidArgumentError,
    errno.ENOENT: errors.NotFoundError,
}
#: How long Windows is given to let go of a file.
PATIENCE_SECONDS = 5.0

_Result = TypeVar("_Result")


@contextmanager
def op_errors(action: str) -> Iterator[None]:
    """Turn the system's errors into TensorFlow's. `action` continues "Cannot "."""
    try:
        yield
    except OSError as error:
        raise _ERRORS.get(error.errno or 0, errors.UnknownError)(None, None, f"Cannot {action}: {error}") from error


def when_free(step: Callable[..., _Result], *arguments: object) -> _Result:
    """Take a step on a file that may be in use.

    Windows does not replace or delete an open file, nor open one that is being replaced. A reader, a virus scanner or a
    cloud drive is soon done with it, so the step is tried again.
    """
    if sys.platform == "win32":
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                return step(*arguments)
            except PermissionError as error:
                if time.monotonic() > deadline:
                    error.strerror = f"{error.strerror}. If a program has the file open, close it there"
                    raise
            time.sleep(0.005)
    return step(*arguments)


def open_to_read(path: str) -> io.BufferedReader:
    return io.BufferedReader(when_free(io.FileIO, path))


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
        sync(file)


def sync(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())
    if sys.platform == "darwin":  # whose fsync leaves the data in the drive's own cache
        import fcntl

        with suppress(OSError):  # a network drive does not know of it
            fcntl.fcntl(file, fcntl.F_FULLFSYNC)


def duplicate(source: str, target: str) -> None:
    """Give a file a second name."""
    try:
        os.link(source, target)
    except OSError:  # FAT, and most mounted cloud drives, have no links
        with open(source, "rb") as original, new_file(target) as copy:
            shutil.copyfileobj(original, copy)


def rename(source: str, target: str) -> None:
    """Put a file in the place of another in one step, which reaches the disk before any later step."""
    when_free(os.replace, source, target)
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
        when_free(os.remove, path)
