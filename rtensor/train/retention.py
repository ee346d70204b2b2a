"""Keeping a folder's recent checkpoints, and deleting the older ones."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Iterable
from typing import Any

from rtensor.core import errors
from rtensor.train import checkpoints
from rtensor.train.checkpoint_ops import log
from rtensor.train.checkpoints import AnyPath, as_paths


class Retention:
    """The part of a `Saver` that goes by the `max_to_keep` and `keep_checkpoint_every_n_hours` of its `saver_def`."""

    saver_def: Any

    def __init__(self, save_relative_paths: bool) -> None:
        self._save_relative_paths = save_relative_paths
        #: The prefix and the time of each checkpoint that is yet to be deleted, oldest first.
        self._recent: list[tuple[str, float]] = []
        self._recovered: set[tuple[str, float]] = set()
        #: A checkpoint written over `keep_checkpoint_every_n_hours` after this time is kept for good.
        self._interval_start = time.time()

    @property
    def last_checkpoints(self) -> list[str]:
        """The checkpoints that `max_to_keep` counts, oldest first."""
        return [prefix for prefix, _ in self._recent]

    def set_last_checkpoints(self, last_checkpoints: Iterable[AnyPath]) -> None:
        """Count these towards `max_to_keep`. Their age is unknown, so they leave the list without being deleted."""
        self.set_last_checkpoints_with_time((prefix, math.inf) for prefix in as_paths(last_checkpoints))

    def set_last_checkpoints_with_time(self, last_checkpoints_with_time: Iterable[tuple[AnyPath, float]]) -> None:
        """Take charge of these checkpoints, each with the time at which it was written."""
        self._recent = [(os.fsdecode(prefix), written) for prefix, written in last_checkpoints_with_time]

    def recover_last_checkpoints(self, checkpoint_paths: Iterable[AnyPath]) -> None:
        """Take charge of those of an earlier run's checkpoints that still exist.

        Their paths come from a state file, so they are deleted only if they lie in the folder that `save` writes to.
        """
        self.set_last_checkpoints_with_time(
            (prefix, written)
            for prefix in as_paths(checkpoint_paths)
            for written in checkpoints.get_checkpoint_mtimes([prefix])
        )
        self._recovered = set(self._recent)

    def _record(self, prefix: str, latest_filename: AnyPath | None, meta_graph_suffix: str) -> None:
        """Name a new checkpoint in the state file, and only then let go of the oldest one."""
        limit, folder = self.saver_def.max_to_keep, os.path.dirname(prefix)
        recent, oldest = self._recent, None
        if limit:
            recent = [item for item in recent if not is_same(item[0], prefix)] + [(prefix, time.time())]
            oldest = recent.pop(0) if len(recent) > limit else None
        paths = [*(path for path, _ in recent if path != prefix), prefix]
        if self._save_relative_paths:
            folder = os.path.abspath(folder)
            paths = [checkpoints.relative_prefix(path, folder) for path in paths]
        checkpoints.update_checkpoint_state(folder, paths[-1], paths, latest_filename)
        self._recent = recent
        if oldest is not None and (oldest not in self._recovered or share_folder(oldest[0], prefix)):
            self._retire(*oldest, meta_graph_suffix)

    def _retire(self, prefix: str, written: float, meta_graph_suffix: str) -> None:
        due = self._interval_start + 3600 * self.saver_def.keep_checkpoint_every_n_hours
        if written > due:
            self._interval_start = due
            return
        try:
            checkpoints.remove_checkpoint(prefix, self.saver_def.version, meta_graph_suffix)
        except errors.OpError as error:
            log.warning("Ignoring: %s", error)


def is_same(first: str, second: str) -> bool:
    """Whether these spell one prefix. If that went unseen, the newest checkpoint could be deleted as an older one."""
    return os.path.basename(first) == os.path.basename(second) and share_folder(first, second)


def share_folder(first: str, second: str) -> bool:
    return os.path.realpath(os.path.dirname(first)) == os.path.realpath(os.path.dirname(second))
