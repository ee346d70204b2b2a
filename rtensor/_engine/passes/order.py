"""Which writes to variables an op is ordered after."""

import functools
import operator
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from rtensor._engine.core.operation import Operation

#: A set of writes, as one bit for each. Every op has such a set, and in a large model most are nearly full.
Seen: TypeAlias = int


def together(sets: Iterable[Seen]) -> Seen:
    return functools.reduce(operator.or_, sets, 0)


class Writes:
    """Those of one run or body, in order."""

    def __init__(self) -> None:
        self.so_far: Seen = 0
        self._to: dict[Operation, Seen] = defaultdict(int)
        self._by: dict[Operation, Seen] = {}
        self._versions: list[Mapping[Operation, int]] = []

    def add(self, op: Operation, versions: Mapping[Operation, int]) -> Seen:
        """Note one op's write, which makes the versions with these numbers."""
        write = 1 << len(self._versions)
        self._versions.append(versions)
        self.so_far |= write
        self._by[op] = write
        for variable in versions:
            self._to[variable] |= write
        return write

    def made_by(self, ops: Iterable[Operation]) -> Seen:
        return together(self._by.get(op, 0) for op in ops)

    def latest(self, variable: Operation, seen: Seen) -> int:
        """The number of the variable's last version among those seen; 0 for the one from before."""
        place = (seen & self._to[variable]).bit_length()
        return self._versions[place - 1][variable] if place else 0
