"""Where in the user's program an op was made, for error messages."""

import os
import sys
from types import FrameType
from typing import NamedTuple

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


class Origin(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}"


def current_origin() -> Origin | None:
    """The innermost line on the stack that is not rtensor's own."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    return None if frame is None else Origin(frame.f_code.co_filename, frame.f_lineno)


def blame(op_type: str, name: str, origin: Origin | None, complaint: str, hint: str = "") -> str:
    """The text of an error: the op, what is wrong, the user's line, and what to try."""
    advice = " ".join(filter(None, [origin and f"The op was made at {origin}.", hint]))
    return f"{op_type} '{name}' {complaint.rstrip('.')}.\n{advice}".rstrip()
