"""Telling old code, which sees what was removed, from today's, which must not."""

import functools
import os
import re
import sys
from types import FrameType

#: NumPy 2 needs Python 3.9, so a release that needs it too was made after the removals, or near them.
_FIRST_CURRENT_MINOR = 9
_ALWAYS_CURRENT = sys.stdlib_module_names | {"matplotlib", "numpy", "pandas", "rtensor", "scipy"}

_verdicts: dict[str, bool] = {}


def is_old(frame: FrameType | None) -> bool:
    """All code is old, but for the standard library and packages whose metadata asks for a recent Python.

    A call from R has no frame.
    """
    module = frame.f_globals.get("__name__", "") if frame else ""
    if module not in _verdicts:
        _verdicts[module] = _is_old_package(module.partition(".")[0])
    return _verdicts[module]


@functools.cache
def _is_old_package(package: str) -> bool:
    if package in _ALWAYS_CURRENT:
        return False
    spec = getattr(sys.modules.get(package), "__spec__", None)
    if package == "__main__" or spec is None:
        return True
    from importlib.metadata import distributions

    folders = [os.path.dirname(path) for path in spec.submodule_search_locations or [spec.origin or ""]]
    own_file = re.compile(rf"^{re.escape(package)}(/|\.py,)", re.MULTILINE)
    for distribution in distributions(path=folders):
        if own_file.search(distribution.read_text("RECORD") or ""):
            oldest = re.search(r"[>~]=?\s*3\.(\d+)", "".join(distribution.metadata.get_all("Requires-Python", [])))
            return oldest is None or int(oldest[1]) < _FIRST_CURRENT_MINOR
    return True
