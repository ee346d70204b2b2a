"""The paths that users give."""

import os
import re
import sys
import unicodedata

from rtensor._engine.core.errors import UnimplementedError


def local_path(path: str | bytes | os.PathLike[str] | os.PathLike[bytes]) -> str:
    """A path or a `file://` address, as a path. Any other address is refused."""
    text = os.fsdecode(path)
    has_drive = text.startswith("file:///") and os.path.splitdrive(text.removeprefix("file:///"))[0]
    text = text.removeprefix("file:///" if has_drive else "file://")
    if re.match(r"[a-zA-Z][a-zA-Z0-9.]+://", text):
        raise UnimplementedError(None, None, f"rtensor reads and writes local files only, not {text}.")
    return text


def stored_name(name: str | bytes) -> str:
    """A name that a file holds, in whatever encoding. On Windows, `os.fsdecode` refuses all but UTF-8."""
    return name.decode(sys.getfilesystemencoding(), "surrogateescape") if isinstance(name, bytes) else name


def folded(name: str) -> str:
    """Windows and macOS may take two names for one, if they are equal in this form."""
    return unicodedata.normalize("NFD", name.casefold())


def is_one_place(first: str, second: str) -> bool:
    """Whether these lead to one file or folder. They may differ in links, and in what the file system ignores."""
    first, second = os.path.realpath(first), os.path.realpath(second)
    try:
        return first == second or (folded(first) == folded(second) and os.path.samefile(first, second))
    except FileNotFoundError:
        return False
