"""Where Caffe ends the process, this raises an error that says which layer and file are at fault."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rtensor._engine.core.errors import OpError

NEEDS_FORK = "Unless that is misspelt, the net needs a fork of Caffe."


class CaffeError(RuntimeError):
    """A definition, a file or a call that Caffe does not accept."""


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise CaffeError(complaint)


@contextmanager
def blaming(culprit: str) -> Iterator[None]:
    """Put `culprit` before the complaints of this block, the engine's included."""
    try:
        yield
    except (CaffeError, MemoryError, OpError, OSError, ValueError) as error:
        raise CaffeError(f"{culprit}: {error}") from None


def show(shape: Sequence[int]) -> str:
    return f"({', '.join('?' if size < 0 else str(size) for size in shape)})"
