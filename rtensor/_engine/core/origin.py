"""Where in the user's program an op was made, for error messages."""

import contextlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from types import CodeType, FrameType
from typing import NamedTuple

_PACKAGE = str(Path(__file__).parents[2]) + os.sep
_PASSED_OVER = _PACKAGE, contextlib.__file__  # its frames stand between a context manager of ours and the caller


class Origin(NamedTuple):
    """A file and a line; or, from a language that kept neither, the text of the call and no line."""

    place: str
    line: int | None

    def __str__(self) -> str:
        return f"the call {self.place}" if self.line is None else f"{self.place}, line {self.line}"


_entry_point: CodeType | None = None
_locate_caller: Callable[[], Origin]


def set_foreign_caller(entry_point: CodeType, locate: Callable[[], Origin]) -> None:
    """Declare that another language calls `entry_point`. `locate` gives the caller's place in the user's program."""
    global _entry_point, _locate_caller
    _entry_point, _locate_caller = entry_point, locate


def current_origin() -> Origin | None:
    """The innermost line on the stack that is not rtensor's own."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and (code := frame.f_code).co_filename.startswith(_PASSED_OVER):
        if code is _entry_point:
            return _locate_caller()
        frame = frame.f_back
    return None if frame is None else Origin(frame.f_code.co_filename, frame.f_lineno)


def blame(op_type: str, name: str, origin: Origin | None, complaint: str, hint: str = "") -> str:
    """The text of an error: the op, what is wrong, the user's line, and what to try."""
    advice = " ".join(filter(None, [origin and f"The op was made at {origin}.", hint]))
    return f"{op_type} '{name}' {complaint.rstrip('.')}.\n{advice}".rstrip()
