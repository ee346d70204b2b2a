"""`tf.gfile`: local files, with the errors of `tf.errors`."""

from __future__ import annotations

import functools
import glob
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple, Self, TypeAlias

from rtensor._engine.core import errors
from rtensor._engine.core.namespaces import declare_names
from rtensor._formats.durable import op_errors, when_free
from rtensor._formats.paths import local_path

__all__ = [
    "Copy", "DeleteRecursively", "Exists", "FastGFile", "GFile", "Glob", "IsDirectory", "ListDirectory", "MakeDirs",
    "MkDir", "Open", "Remove", "Rename", "Stat", "Walk",
]  # fmt: skip

_Path: TypeAlias = str | bytes | os.PathLike[str]


@contextmanager
def _trying(verb: str, path: _Path) -> Iterator[str]:
    with op_errors(f"{verb} {(local := local_path(path))}"):
        yield local


class GFile:
    """A file, which is opened on first use. Text is UTF-8."""

    def __init__(self, name: _Path, mode: str = "r") -> None:
        if mode.replace("b", "") not in ("r", "w", "a", "r+", "w+", "a+"):
            raise errors.InvalidArgumentError(None, None, f"The mode must be r, w, a, r+, w+ or a+, not {mode!r}.")
        self.name, self.mode = name, mode

    @functools.cached_property
    def _file(self) -> IO[bytes]:
        with _trying("open", self.name) as path:
            return open(path, self.mode.replace("b", "") + "b")

    def _opened_for(self, action: str, letters: str) -> IO[bytes]:
        if not set(letters) & set(self.mode):
            raise errors.PermissionDeniedError(None, None, f"{local_path(self.name)} isn't open for {action}.")
        return self._file

    def _decoded(self, data: bytes) -> Any:
        return data if "b" in self.mode else data.decode()

    def read(self, n: int = -1) -> Any:
        """The next `n` bytes, or all the rest."""
        return self._decoded(self._opened_for("reading", "r+").read(n))

    def readline(self) -> Any:
        """The next line, which ends in a bare newline even if Windows wrote it; or an empty one after the last."""
        return self._decoded(self._opened_for("reading", "r+").readline().replace(b"\r\n", b"\n"))

    def readlines(self) -> list[Any]:
        """All remaining lines."""
        return list(self)

    def write(self, file_content: str | bytes) -> None:
        """Append text or bytes, in either mode."""
        with _trying("write", self.name):
            data = file_content.encode() if isinstance(file_content, str) else file_content
            self._opened_for("writing", "wa+").write(data)

    def seek(self, offset: int | None = None, whence: int = 0, position: int | None = None) -> None:
        """Move to a byte, counted from the start (0), from here (1) or from the end (2)."""
        if (offset is None) == (position is None):
            raise TypeError("seek() takes one of offset and position.")
        with _trying("seek in", self.name):
            self._file.seek(offset or position or 0, whence)

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._file.tell()

    def size(self) -> int:
        """The length in bytes."""
        self.flush()
        return Stat(self.name).length

    def flush(self) -> None:
        if "_file" in vars(self) and not self._file.closed:
            with _trying("write", self.name):
                self._file.flush()

    def close(self) -> None:
        """A file that is only read opens again if it is used again, from its start."""
        if "_file" in vars(self):
            with _trying("write", self.name):
                self._file.close()
            if self.mode.replace("b", "") == "r":
                del self._file

    def __next__(self) -> Any:
        if line := self.readline():
            return line
        raise StopIteration

    next = __next__

    def __iter__(self) -> Self:
        return self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    __del__ = close  # scripts write `GFile(path).read()`


FastGFile = Open = GFile


class FileStatistics(NamedTuple):
    length: int
    mtime_nsec: int
    is_directory: bool


def Stat(filename: _Path) -> FileStatistics:
    """A file's length, the time of its last change, and whether it is a folder."""
    with _trying("find", filename) as path:
        found = os.stat(path)
    return FileStatistics(found.st_size, found.st_mtime_ns, stat.S_ISDIR(found.st_mode))


def Exists(filename: _Path) -> bool:
    """Whether there is such a file or folder."""
    return os.path.exists(local_path(filename))


def IsDirectory(dirname: _Path) -> bool:
    """Whether there is such a folder."""
    return os.path.isdir(local_path(dirname))


def Glob(filename: _Path | list[_Path]) -> list[str]:
    """The paths that match a pattern, or each of several, in sorted order."""
    patterns = filename if isinstance(filename, list | tuple) else [filename]
    return [path for pattern in patterns for path in sorted(glob.glob(local_path(pattern), include_hidden=True))]


def ListDirectory(dirname: _Path) -> list[str]:
    """The names in a folder."""
    with _trying("list", dirname) as path:
        return os.listdir(path)


def Walk(top: _Path, in_order: bool = True) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each folder under `top` with its folders and its files; before those that it holds, or else after them."""
    return os.walk(local_path(top), in_order, followlinks=True)


def MakeDirs(dirname: _Path) -> None:
    """Make a folder and its parents, where they are missing."""
    with _trying("make", dirname) as path:
        os.makedirs(path or os.curdir, exist_ok=True)


def MkDir(dirname: _Path) -> None:
    """Make a folder, if it is missing, in one that exists."""
    with _trying("make", dirname) as path:
        if not os.path.isdir(path):
            os.mkdir(path)


def Remove(filename: _Path) -> None:
    """Delete a file."""
    with _trying("delete", filename) as path:
        when_free(os.remove, path)


def DeleteRecursively(dirname: _Path) -> None:
    """Delete a folder with all that is in it, or a file."""
    with _trying("delete", dirname) as path:
        (shutil.rmtree if stat.S_ISDIR(os.lstat(path).st_mode) else os.remove)(path)


def _target(path: _Path, overwrite: bool) -> str:
    if not overwrite and Exists(path):
        raise errors.AlreadyExistsError(None, None, f"{local_path(path)} exists. To replace it, pass overwrite=True.")
    return local_path(path)


def Copy(oldpath: _Path, newpath: _Path, overwrite: bool = False) -> None:
    """Copy a file."""
    with _trying("copy", oldpath) as path:
        shutil.copyfile(path, _target(newpath, overwrite))


def Rename(oldname: _Path, newname: _Path, overwrite: bool = False) -> None:
    """Move a file or a folder."""
    with _trying("move", oldname) as path:
        when_free(os.replace, path, _target(newname, overwrite))


declare_names(__name__)
