"""Machine code on disk, so that each kernel is compiled once per machine.

A cache that is damaged, full, read-only or open to other users costs time, and nothing else.
"""

import contextlib
import hashlib
import os
import stat
import tempfile
from collections.abc import Callable
from pathlib import Path

#: A kernel takes a few kilobytes. Past this many, the older half goes.
MOST_FILES = 4096


def cache_folder() -> Path:
    if chosen := os.environ.get("RTENSOR_CACHE_DIR"):
        return Path(chosen) / "kernels"
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "rtensor" / "kernels"


def fetch(key: str, make: Callable[[], bytes]) -> bytes:
    """What was stored under `key`; or else what `make` gives, which is then stored."""
    path = cache_folder() / f"{key}.o"
    with contextlib.suppress(OSError):
        _require_private(path.parent)
        stored = path.read_bytes()
        if stored == _sealed(key, code := stored[hashlib.sha256().digest_size :]):
            return code
    code = make()
    with contextlib.suppress(OSError):
        _store(path, _sealed(key, code))
    return code


def _sealed(key: str, code: bytes) -> bytes:
    return hashlib.sha256(key.encode() + code).digest() + code


def _require_private(folder: Path) -> None:
    """Whoever can write here can have their code run."""
    status = folder.stat()
    if os.name == "posix" and (status.st_uid != os.getuid() or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)):
        raise PermissionError(folder)


def _store(path: Path, contents: bytes) -> None:
    folder = path.parent
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    _require_private(folder)
    if len(names := os.listdir(folder)) >= MOST_FILES:
        ours = [folder / name for name in names if name.endswith(".o")]
        for old in sorted(ours, key=os.path.getmtime)[: len(ours) // 2]:
            old.unlink(missing_ok=True)
    with tempfile.NamedTemporaryFile(suffix=".o", dir=folder, delete=False) as draft:
        draft.write(contents)
    os.replace(draft.name, path)
