"""Questions to the user about files."""

import os
from typing import Any


def ask_to_proceed_with_overwrite(filepath: Any) -> bool:
    """Ask on the terminal until the answer is "y" or "n"."""
    while (answer := input(f"{filepath} exists already. Overwrite it? [y/n] ").strip().lower()) not in ("y", "n"):
        pass
    return answer == "y"


def may_write(path: Any, overwrite: bool) -> bool:
    is_taken = isinstance(path, str | os.PathLike) and os.path.exists(path)
    return overwrite or not is_taken or ask_to_proceed_with_overwrite(path)
