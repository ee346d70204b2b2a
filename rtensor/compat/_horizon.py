"""The date by which libraries choose between an older op and a newer one."""

from collections.abc import Iterator
from contextlib import contextmanager

_horizon = (2019, 8, 21)  # that of TensorFlow 1.15


def forward_compatible(year: int, month: int, day: int) -> bool:
    """Whether what was new on this date may be used."""
    return (year, month, day) < _horizon


@contextmanager
def forward_compatibility_horizon(year: int, month: int, day: int) -> Iterator[None]:
    """A block in which `forward_compatible` holds for the dates before this one."""
    global _horizon
    outer, _horizon = _horizon, (year, month, day)
    try:
        yield
    finally:
        _horizon = outer
