"""Keeping a folder's recent checkpoints, and deleting the older ones."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Iterable, Sequence
from typing import Any

from rtensor._engine.core import errors
from rtensor._formats.checkpoints.turns import in_turn
from rtensor._formats.paths import local_path
from rtensor.train import checkpoints
from rtensor.train.checkpoint_ops import log
from rtensor.train.checkpoints import AnyPath, as_paths
from rtensor.train.overlapping_saves import Save, Written, due_and_spared, share_folder


class Retention:
    """The part of a `Saver` that goes by the `max_to_keep` and `keep_checkpoint_every_n_hours` of its `saver_def`."""

    saver_def: Any
    #: Those that left the list while they were being saved.
    _spared: Sequence[Written] = ()

    def __init__(self, save_relative_paths: bool) -> None:
        self._save_relative_paths = save_relative_paths
        #: The prefix and the time of each checkpoint that is yet to be deleted, oldest first.
        self._recent: list[Written] = []
        self._recovered: set[Written] = set()
        #: A checkpoint written at least `keep_checkpoint_every_n_hours` after this time is kept for good.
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
        self._recent = [(local_path(prefix), written) for prefix, written in last_checkpoints_with_time]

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

    def _record(self, save: Save, latest_filename: AnyPath | None, meta_graph_suffix: str) -> None:
        for error in self._record_and_delete(save, latest_filename, meta_graph_suffix):
            log.warning("Ignoring: %s", error)

    @in_turn
    def _record_and_delete(self, save: Save, latest_filename: AnyPath | None, suffix: str) -> list[errors.OpError]:
        """Name a new checkpoint in the state file, and only then let go of the oldest. Return what stopped that."""
        limit, folder = self.saver_def.max_to_keep, os.path.dirname(save.prefix)
        if not save.finish() and not limit:
            return []
        recent = save.added_to(self._recent)
        dropped = [recent.pop(0)] if 0 < limit < len(recent) else []
        paths = [path for path, _ in recent]
        if self._save_relative_paths:
            folder = os.path.abspath(folder)
            paths = [checkpoints.relative_prefix(path, folder) for path in paths]
        checkpoints.update_checkpoint_state(folder, paths[-1], paths, latest_filename)
        if limit:
            self._recent = recent
        due, self._spared = due_and_spared([*self._spared, *dropped], recent)
        ours = (item for item in due if item not in self._recovered or share_folder(item[0], save.prefix))
        return [error for item in ours if (error := self._retire(*item, suffix))]

    def _retire(self, prefix: str, written: float, meta_graph_suffix: str) -> errors.OpError | None:
        due = self._interval_start + 3600 * self.saver_def.keep_checkpoint_every_n_hours
        if written >= due:  # on Windows, a quick save can fall in the tick of the clock in which the saver was made
            self._interval_start = due
            return None
        return checkpoints.try_to_remove(prefix, self.saver_def.version, meta_graph_suffix)
