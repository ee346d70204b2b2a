"""Compiling a kernel's source with Numba, once per machine.

Numba caches only functions that have a file, so each source is written to one that is named after its hash. The file
is never read back: the code that runs is always the text in hand.
"""

import functools
import hashlib
import os
import shutil
import sys
import tempfile
import types
from collections.abc import Callable
from pathlib import Path
from typing import cast


def cache_folder() -> Path:
    if chosen := os.environ.get("RTENSOR_CACHE_DIR"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rtensor"


@functools.cache
def _primitives() -> bytes:
    """Kernels inline these, so a change to them must miss the cache."""
    return Path(__file__).with_name("intrinsics.py").read_bytes()


@functools.lru_cache(maxsize=1024)
def load_kernel(text: str) -> Callable[..., None]:
    """The compiled form of the function `kernel` in `text`, all of whose arguments are integers."""
    name = "rtensor_kernel_" + hashlib.sha256(_primitives() + text.encode()).hexdigest()[:32]
    folder = None
    try:
        folder = cache_folder() / name
        return _compile(name, text, _write_once(folder, text))
    except Exception:
        # A read-only, full or damaged cache costs time, and nothing else. A real fault is raised again below.
        if folder is not None:
            shutil.rmtree(folder, ignore_errors=True)
        return _compile(name, text, None)


def _write_once(folder: Path, text: str) -> Path:
    """Write the source unless it is there: Numba takes a new timestamp for new code."""
    path = folder / "kernel.py"
    if not path.exists():
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as draft:
            draft.write(text)
        os.replace(draft.name, path)
    return path


def _compile(name: str, text: str, path: Path | None) -> Callable[..., None]:
    import numba

    module = sys.modules[name] = types.ModuleType(name)  # Numba looks the module up when it loads from its cache
    exec(compile(text, path or f"<{name}>", "exec"), vars(module))
    signature = numba.void(*[numba.intp] * module.kernel.__code__.co_argcount)
    compiler = numba.njit(signature, cache=path is not None, nogil=True, error_model="numpy")
    return cast(Callable[..., None], compiler(module.kernel))
