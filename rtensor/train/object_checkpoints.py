"""`Checkpoint`, which saves variables by the way to them and not by their names, and a manager of a folder of those."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from rtensor._engine.core import dtypes, errors
from rtensor._engine.core.deferred import resume_restore
from rtensor._engine.core.tensor import TensorLike
from rtensor._engine.core.values import as_int, cast_array
from rtensor._engine.variables.variable import Variable
from rtensor._formats import durable
from rtensor._formats.checkpoints import bundle, bundle_writer
from rtensor._formats.checkpoints.checkpoint_files import open_checkpoint
from rtensor._formats.checkpoints.turns import in_turn
from rtensor._formats.paths import local_path
from rtensor.train import checkpoints, object_graphs
from rtensor.train.checkpoint_ops import log
from rtensor.train.checkpoints import AnyPath
from rtensor.train.overlapping_saves import Save, Written, due_and_spared, saving, share_folder
from rtensor.train.restoration import Restoration, session_in_use


def _values(tensors: list[Any], session: Any) -> list[Any]:
    return [x.numpy() for x in tensors] if session is None else list(session.run(tensors))


def _write(root: Any, prefix: str, session: Any) -> str:
    graph, variables = object_graphs.describe(root)
    values = _values(list(variables.values()), session)
    arrays = {
        key: cast_array(value, x.dtype.base_dtype) for (key, x), value in zip(variables.items(), values, strict=True)
    }
    with durable.op_errors(f"make the folder of {prefix}"):
        os.makedirs(os.path.dirname(prefix) or os.curdir, exist_ok=True)
    bundle_writer.write(prefix, arrays | {bundle.OBJECT_GRAPH_KEY: np.array(graph.SerializeToString(), object)})
    return prefix


def save_alone(root: Any, prefix: AnyPath, session: Any) -> None:
    """Write all that `root` leads to, and make that the only checkpoint in its folder's state file."""
    with saving(local_path(prefix)) as save:
        _write(root, save.prefix, session)
        _record_alone(save)


class Checkpoint(object_graphs.Holder):
    """Saves and restores its attributes: variables, layers, optimisers, checkpoints, and lists or dicts of those."""

    def __init__(self, **kwargs: Any) -> None:
        for name, value in sorted(kwargs.items()):
            if not object_graphs.is_saved(value):
                raise ValueError(
                    f"A Checkpoint holds variables, layers, optimizers and checkpoints, but {name} is {value!r}."
                )
            setattr(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        resume_restore(self)

    @property
    def save_counter(self) -> Variable:
        """How many times `save` has been called. It is saved too."""
        if "save_counter" not in vars(self):
            vars(self)["save_counter"] = Variable(0, False, name="save_counter", dtype=dtypes.int64, use_resource=True)
        counter: Variable = vars(self)["save_counter"]
        return counter

    def _next_number(self, session: Any) -> int:
        """Count a save. A counter that is made for this needs no initialiser."""
        number = int(_values([self.save_counter], session)[0]) + 1 if "save_counter" in vars(self) else 1
        self.save_counter.load(number, session)
        return number

    def write(self, file_prefix: AnyPath, session: Any = None) -> str:
        """Write a checkpoint with this very prefix, and leave the counter and the state file alone."""
        return _write(self, local_path(file_prefix), session_in_use(session))

    def save(self, file_prefix: AnyPath, session: Any = None) -> str:
        """Write the checkpoint `<file_prefix>-<number>`, make it the folder's latest, and return its prefix."""
        session = session_in_use(session)
        with saving(f"{local_path(file_prefix)}-{self._next_number(session)}") as save:
            self.write(save.prefix, session)
            _record_alone(save)
        return save.prefix

    def restore(self, save_path: AnyPath | None) -> Restoration:
        """Match the attributes with a checkpoint. `None` matches nothing, for `initialize_or_restore`."""
        reader = None if save_path is None else open_checkpoint(local_path(save_path))
        self.save_counter  # noqa: B018 - it must exist to be restored
        return Restoration(self, reader)


def _record(folder: str, prefixes: list[str], times: list[float] | None = None, preserved: float | None = None) -> None:
    """Write the state file, with paths that stay right if the folder moves."""
    folder = os.path.abspath(folder)
    paths = [checkpoints.relative_prefix(prefix, folder) for prefix in prefixes]
    checkpoints.update_checkpoint_state(folder, paths[-1], paths, None, times, preserved)


@in_turn
def _record_alone(save: Save) -> None:
    if save.finish():
        _record(os.path.dirname(save.prefix), [save.prefix])


class CheckpointManager:
    """Keeps the last `max_to_keep` checkpoints in a folder, and one more for each `keep_checkpoint_every_n_hours`.

    It takes over those that an earlier manager left there, and never deletes others.
    """

    #: Those that left the list while they were being saved.
    _spared: Sequence[Written] = ()

    def __init__(
        self,
        checkpoint: Checkpoint,
        directory: AnyPath,
        max_to_keep: int | None,
        keep_checkpoint_every_n_hours: float | None = None,
        checkpoint_name: str = "ckpt",
    ) -> None:
        if max_to_keep is not None and max_to_keep <= 0:
            raise ValueError(f"max_to_keep must be positive or None, not {max_to_keep}.")
        self._checkpoint, self._directory, self._name = checkpoint, local_path(directory), checkpoint_name
        self._max_to_keep, self._hours = max_to_keep, keep_checkpoint_every_n_hours
        state, now = checkpoints.get_checkpoint_state(directory), time.time()
        self._latest: str | None = state and state.model_checkpoint_path
        #: When the last checkpoint that is kept for good was written.
        self._preserved = min(state.last_preserved_timestamp, now) if state else now - 1
        listed = (
            zip(state.all_model_checkpoint_paths, state.all_model_checkpoint_timestamps, strict=False) if state else ()
        )
        self._times = {prefix: min(written, now) for prefix, written in listed if written > self._preserved}

    @property
    def latest_checkpoint(self) -> str | None:
        """The prefix of the newest checkpoint, if there is one."""
        return self._latest

    @property
    def checkpoints(self) -> list[str]:
        """Those that `max_to_keep` counts, oldest first."""
        return list(self._times)

    def save(self, checkpoint_number: Any = None) -> str:
        """Write a checkpoint, numbered by the save counter unless a number is given, and return its prefix."""
        session = session_in_use()
        number = self._checkpoint._next_number(session)
        if isinstance(checkpoint_number, TensorLike):
            [checkpoint_number] = _values([checkpoint_number], session)
        number = number if checkpoint_number is None else as_int(checkpoint_number)
        with saving(os.path.join(self._directory, f"{self._name}-{number}")) as save:
            self._checkpoint.write(save.prefix)
            for error in self._record_and_delete(save):
                log.warning("Ignoring: %s", error)
        return save.prefix

    @in_turn
    def _record_and_delete(self, save: Save) -> list[errors.OpError]:
        """The result is what kept old checkpoints from being deleted."""
        save.finish()
        self._times, dropped = dict(save.added_to(self._times.items())), list(self._spared)
        self._latest = self.checkpoints[-1]
        for old in self.checkpoints[: -self._max_to_keep] if self._max_to_keep else ():
            written = self._times.pop(old)
            if self._hours and written >= self._preserved + 3600 * self._hours:
                self._preserved = written
            elif share_folder(old, save.prefix):  # a copied state file may name the checkpoints of another folder
                dropped.append((old, written))
        _record(self._directory, self.checkpoints, list(self._times.values()), self._preserved)
        due, self._spared = due_and_spared(dropped, self._times.items())
        return [error for old, _ in due if (error := checkpoints.try_to_remove(old))]
