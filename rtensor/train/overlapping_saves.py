"""Saves that overlap: those of several threads, or one that a signal handler makes in the middle of another.

The one that began last counts as the newest, and no checkpoint is deleted while it is being saved.
"""

from __future__ import annotations

import itertools
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

from rtensor._formats.checkpoints.checkpoint_files import main_file
from rtensor._formats.paths import folded, is_one_place
from rtensor.train.checkpoints import AnyPath, state_path

#: The prefix of a checkpoint, and the time at which it was written.
Written: TypeAlias = tuple[str, float]


class Save:
    """One save, from before its first file until it is in the state file."""

    def __init__(self, prefix: str, state_file: str) -> None:
        self.prefix, self._state_file = prefix, state_file
        #: The prefixes of the saves that began later, and are in the same state file already.
        self._overtaken_by: set[str] = set()

    def finish(self) -> bool:
        """Call this in turn, once the files are written. The result says whether they are still the newest."""
        for earlier in itertools.takewhile(lambda save: save is not self, _under_way[:]):
            if is_same(earlier._state_file, self._state_file):
                earlier._overtaken_by.add(self.prefix)
        return not self._overtaken_by

    def added_to(self, recent: Iterable[Written]) -> list[Written]:
        """A list of checkpoints, oldest first, with this one in its place."""
        older: list[Written] = []
        newer: list[Written] = []
        for prefix, written in recent:
            if prefix in self._overtaken_by:
                newer.append((prefix, written))
            elif not is_same(prefix, self.prefix):
                older.append((prefix, written))
        is_listed = any(is_same(prefix, self.prefix) for prefix, _ in newer)
        return older + newer if is_listed else [*older, (self.prefix, time.time()), *newer]


_under_way: list[Save] = []


@contextmanager
def saving(prefix: str, latest_filename: AnyPath | None = None) -> Iterator[Save]:
    _under_way.append(save := Save(prefix, state_path(os.path.dirname(prefix), latest_filename)))
    try:
        yield save
    finally:
        _under_way.remove(save)


def due_and_spared(dropped: Iterable[Written], kept: Iterable[Written]) -> tuple[list[Written], list[Written]]:
    """Of the dropped checkpoints that are not kept after all: those to delete now, and those that must wait."""
    kept_prefixes, busy = [prefix for prefix, _ in kept], [save.prefix for save in _under_way[:]]
    gone = [item for item in dropped if not any(is_same(item[0], prefix) for prefix in kept_prefixes)]
    spared = [item for item in gone if any(is_same(item[0], prefix) for prefix in busy)]
    return [item for item in gone if item not in spared], spared


def is_same(first: str, second: str) -> bool:
    """Whether these spell one prefix. If that went unseen, the newest checkpoint could be deleted as an older one."""
    name, other_name = os.path.basename(first), os.path.basename(second)
    if name == other_name:
        return share_folder(first, second)
    return folded(name) == folded(other_name) and is_one_place(main_file(first) or first, main_file(second) or second)


def share_folder(first: str, second: str) -> bool:
    return is_one_place(os.path.dirname(first), os.path.dirname(second))
