"""`tf.io.gfile`: `tf.gfile` under its later names."""

from collections.abc import Iterator
from typing import Any

from rtensor import gfile
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.namespaces import declare_names
from rtensor.gfile import GFile

__all__ = [
    "GFile", "copy", "exists", "glob", "isdir", "listdir", "makedirs", "mkdir", "remove", "rename", "rmtree", "stat",
    "walk",
]  # fmt: skip


def copy(src: Any, dst: Any, overwrite: bool = False) -> None:
    gfile.Copy(src, dst, overwrite)


def rename(src: Any, dst: Any, overwrite: bool = False) -> None:
    gfile.Rename(src, dst, overwrite)


def exists(path: Any) -> bool:
    return gfile.Exists(path)


def isdir(path: Any) -> bool:
    return gfile.IsDirectory(path)


def stat(path: Any) -> gfile.FileStatistics:
    return gfile.Stat(path)


def glob(pattern: Any) -> list[str]:
    return gfile.Glob(pattern)


def listdir(path: Any) -> list[str]:
    return gfile.ListDirectory(path)


def walk(top: Any, topdown: bool = True, onerror: Any = None) -> Iterator[tuple[str, list[str], list[str]]]:
    reject_unsupported("tf.io.gfile.walk", onerror=onerror)
    return gfile.Walk(top, topdown)


def makedirs(path: Any) -> None:
    gfile.MakeDirs(path)


def mkdir(path: Any) -> None:
    gfile.MkDir(path)


def remove(path: Any) -> None:
    gfile.Remove(path)


def rmtree(path: Any) -> None:
    gfile.DeleteRecursively(path)


declare_names(__name__)
