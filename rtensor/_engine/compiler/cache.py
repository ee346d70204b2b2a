"""Machine code on disk, so that each kernel is compiled once per machine.

A cache that is damaged, full, read-only or open to other users costs time, and nothing else.
"""

import contextlib
import hashlib
import os
import re
import secrets
import stat
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

#: A kernel takes a few kilobytes. Past this many, the older half goes.
MOST_FILES = 4096
_MOST_BYTES = 16 * 2**20
#: Kernels, and the drafts of processes that were killed. The folder may be a link to one that holds other files.
_OUR_NAMES = re.compile(r"[0-9a-f]{64}\.o")


def fetch(key: str, make: Callable[[], bytes]) -> bytes:
    """What was stored under `key`, a SHA-256 in hexadecimal; or else what `make` gives, which is then stored."""
    with contextlib.suppress(OSError):
        stored = _read(cache_folder() / f"{key}.o")
        if stored == _sealed(key, code := stored[hashlib.sha256().digest_size :]):
            return code
    code = make()
    with contextlib.suppress(OSError):
        _store(cache_folder() / f"{key}.o", _sealed(key, code))
    return code


def cache_folder() -> Path:
    if chosen := os.environ.get("RTENSOR_CACHE_DIR"):
        return Path(os.path.expanduser(chosen), "kernels")
    for caches in (os.environ.get("XDG_CACHE_HOME", ""), os.path.expanduser("~/.cache")):
        if os.path.isabs(caches):
            return Path(caches, "rtensor", "kernels")
    raise FileNotFoundError("This user has no home.")


def _sealed(key: str, code: bytes) -> bytes:
    return hashlib.sha256(key.encode() + code).digest() + code


def _require_private(status: os.stat_result) -> None:
    """Whoever can write here can have their code run."""
    if os.name == "posix" and (status.st_uid != os.getuid() or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)):
        raise PermissionError


@contextlib.contextmanager
def _opened(path: Path, flags: int) -> Iterator[BinaryIO]:
    """A file in the very folder that was found private, which the owner of one further up could swap at any time."""
    with contextlib.ExitStack() as stack:
        if sys.platform == "win32":
            descriptor = os.open(path, flags | os.O_BINARY)
        else:
            folder = os.open(path.parent, os.O_RDONLY | os.O_DIRECTORY)
            stack.callback(os.close, folder)
            _require_private(os.fstat(folder))
            flags |= os.O_NOFOLLOW | os.O_NONBLOCK  # opening a pipe would wait for ever
            descriptor = os.open(path.name, flags, 0o600, dir_fd=folder)
        stack.callback(os.close, descriptor)
        _require_private(os.fstat(descriptor))
        yield stack.enter_context(open(descriptor, "wb" if flags & os.O_WRONLY else "rb", closefd=False))


def _read(path: Path) -> bytes:
    with _opened(path, os.O_RDONLY) as file:
        return file.read(_MOST_BYTES)


def _store(path: Path, contents: bytes) -> None:
    folder = path.parent
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = folder / f"{secrets.token_hex(32)}.o"
    try:
        with _opened(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL) as file:
            file.write(contents)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    _make_room(folder)


def _make_room(folder: Path) -> None:
    names = list(filter(_OUR_NAMES.fullmatch, os.listdir(folder)))
    if len(names) >= MOST_FILES:
        by_age = sorted((folder / name for name in names), key=lambda file: file.lstat().st_mtime)
        for old in by_age[: len(names) // 2]:
            with contextlib.suppress(OSError):
                old.unlink()
