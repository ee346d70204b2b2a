"""Machine code on disk, so that each kernel is compiled once per machine.

A cache that is damaged, full, read-only or open to other users costs time, and nothing else.
"""

import contextlib
import hashlib
import os
import re
import secrets
import stat
from collections.abc import Callable
from pathlib import Path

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


def _read(path: Path) -> bytes:
    _require_private(path.parent.stat())
    if not stat.S_ISREG(path.lstat().st_mode):  # opening a pipe would wait for ever
        raise FileNotFoundError(path)
    with path.open("rb") as file:
        _require_private(os.fstat(file.fileno()))  # the owner of a folder further up may have swapped ours by now
        return file.read(_MOST_BYTES)


def _store(path: Path, contents: bytes) -> None:
    folder = path.parent
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    _require_private(folder.stat())
    _make_room(folder)
    draft = folder / f"{secrets.token_hex(32)}.o"
    try:
        draft.touch(0o600, exist_ok=False)
        draft.write_bytes(contents)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _make_room(folder: Path) -> None:
    names = list(filter(_OUR_NAMES.fullmatch, os.listdir(folder)))
    if len(names) >= MOST_FILES:
        by_age = sorted((folder / name for name in names), key=lambda file: file.lstat().st_mtime)
        for old in by_age[: len(names) // 2]:
            with contextlib.suppress(OSError):
                old.unlink()
