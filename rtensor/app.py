"""`tf.app`: a program's entry point."""

import sys
from collections.abc import Callable
from typing import Any

from absl import app as _absl

from rtensor import flags
from rtensor._engine.core.namespaces import declare_names

__all__ = ["flags", "run"]


def run(main: Callable[[list[str]], Any] | None = None, argv: list[str] | None = None) -> None:
    """Parse the flags, call `main` (by default the script's own) with the other arguments, and exit with its result."""
    _absl.run(
        main or sys.modules["__main__"].main, argv, flags_parser=lambda words: flags.FLAGS(words, known_only=True)
    )


declare_names(__name__)
