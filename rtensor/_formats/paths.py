"""The paths that users give."""

import os
import re

from rtensor._engine.core.errors import UnimplementedError


def local_path(path: str | bytes | os.PathLike[str] | os.PathLike[bytes]) -> str:
    """A path or a `file://` address, as a path. Any other address is refused."""
    text = os.fsdecode(path)
    has_drive = text.startswith("file:///") and os.path.splitdrive(text.removeprefix("file:///"))[0]
    text = text.removeprefix("file:///" if has_drive else "file://")
    if re.match(r"[a-zA-Z][a-zA-Z0-9.]+://", text):
        raise UnimplementedError(None, None, f"rtensor reads and writes local files only, not {text}.")
    return text
