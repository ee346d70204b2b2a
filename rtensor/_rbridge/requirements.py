"""What a Python lacks of the packages that R needs, and the line of R that installs them.

R also runs this file as a script, to try a Python before starting it. So it imports only the standard library.
"""

from __future__ import annotations

import importlib.metadata
import importlib.util
import json
import re
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path


def _name(requirement: str) -> str:
    return re.split("[<>=;]", requirement)[0]


def _release(version: str) -> list[int]:
    """Such as [2, 1] for "2.1.0rc1"."""
    numbers = re.split(r"[^\d.]", version)[0]
    return [int(number) for number in re.sub(r"(\.0*)+$", "", numbers).split(".") if number]


def _is_met(requirement: str) -> bool:
    """Whether the package is installed, and not below the lower bound if there is one."""
    try:
        version = importlib.metadata.version(_name(requirement))
    except importlib.metadata.PackageNotFoundError:
        return False
    return _release(version) >= _release(requirement.partition(">=")[2])


def _installer() -> list[str] | None:
    """The command that installs packages in this Python. There is none for one that belongs to the system."""
    if sys.prefix == sys.base_prefix and Path(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED").exists():
        return None
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-m", "pip", "install"]
    uv = shutil.which("uv")
    return [uv, "pip", "install", "--python", sys.executable] if uv else None


def shortfall(requirements: Sequence[str]) -> list[str]:
    """Nothing if all are met. Or else a list of those that are not, and then the line of R, if any, that mends that."""
    unmet = {_name(requirement): None for requirement in requirements if not _is_met(requirement)}
    if not unmet:
        return []
    wanted = [requirement for requirement in requirements if _name(requirement) in unmet]
    listed = ", ".join(requirement for requirement in wanted if ";" not in requirement)
    if not (installer := _installer()):
        return [listed]
    program, *arguments = (json.dumps(word, ensure_ascii=False) for word in [*installer, *wanted])
    return [listed, f"system2({program}, shQuote(c({', '.join(arguments)})))"]


if __name__ == "__main__":
    sys.stdout.buffer.writelines(f"{line}\n".encode() for line in shortfall(sys.argv[1:]))
