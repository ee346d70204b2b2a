"""Text from files, made fit for a terminal."""

import sys
from collections.abc import Iterable, Sequence

_WIDEST = 200  # a longer cell pushes only its own row


def printable(text: str, kept: str = "") -> str:
    """`text` with an escape for each character that a terminal would act on, apart from those `kept`.

    What standard output cannot encode is escaped too: on Windows, a pipe has a code page of 256 characters.
    """
    shown = "".join(x if x.isprintable() or x in kept else ascii(x)[1:-1] for x in text)
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return shown.encode(encoding, "backslashreplace").decode(encoding)


def in_columns(rows: Iterable[Sequence[str]]) -> list[str]:
    """A line for each row."""
    cells = [list(map(printable, row)) for row in rows]
    widths = [min(max(map(len, column)), _WIDEST) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
