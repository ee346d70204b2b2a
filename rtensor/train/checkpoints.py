"""Finding, reading and deleting checkpoints. A path is always taken as it is written, never as a pattern."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PureWindowsPath
from typing import Any, TypeAlias

from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.errors import OpError, allocating
from rtensor._engine.core.scopes import device
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.variables.partitioned import PartitionedVariable
from rtensor._engine.variables.sharing import VariableStore, per_graph_instance
from rtensor._engine.variables.variable import Variable
from rtensor._formats import durable
from rtensor._formats.checkpoints import bundle, bundle_writer, checkpoint_state
from rtensor._formats.checkpoints.checkpoint_files import main_file, open_checkpoint, read_from
from rtensor._formats.paths import local_path
from rtensor.train import checkpoint_ops
from rtensor.train.checkpoint_ops import log

AnyPath: TypeAlias = str | bytes | os.PathLike[Any]


def as_paths(paths: AnyPath | Iterable[AnyPath]) -> list[str]:
    """A lone path counts as a list of one, which is how R passes that."""
    return list(map(local_path, [paths] if isinstance(paths, str | bytes | os.PathLike) else paths))


def state_path(folder: AnyPath, latest_filename: AnyPath | None) -> str:
    return os.path.join(local_path(folder), local_path(latest_filename or "checkpoint"))


def relative_prefix(prefix: str, folder: str) -> str:
    """`prefix` as seen from `folder`. Its last part stays as it is, even if that is empty, as in "model/"."""
    parent, stem = os.path.split(prefix)
    try:
        way = os.path.relpath(parent or os.curdir, folder or os.curdir)
    except ValueError:  # on Windows, no relative path leads to another drive
        way = os.path.abspath(parent)
    return stem if stem and way == os.curdir else os.path.join(way, stem)


def generate_checkpoint_state_proto(
    save_dir: AnyPath,
    model_checkpoint_path: AnyPath,
    all_model_checkpoint_paths: Iterable[AnyPath] | None = None,
    all_model_checkpoint_timestamps: Sequence[float] | None = None,
    last_preserved_timestamp: float | None = None,
) -> Any:
    """The state for a file in `save_dir`. If that is relative, relative paths are rewritten to start from it."""
    folder, newest = local_path(save_dir), local_path(model_checkpoint_path)
    paths = as_paths(() if all_model_checkpoint_paths is None else all_model_checkpoint_paths)
    if paths[-1:] != [newest]:
        paths.append(newest)
    if all_model_checkpoint_timestamps and len(all_model_checkpoint_timestamps) != len(paths):
        raise ValueError(f"There are {len(all_model_checkpoint_timestamps)} timestamps for the checkpoints {paths}.")
    if not os.path.isabs(folder):
        paths = [path if os.path.isabs(path) else relative_prefix(path, folder) for path in paths]
    return checkpoint_state.CheckpointState(
        model_checkpoint_path=paths[-1],
        all_model_checkpoint_paths=paths,
        all_model_checkpoint_timestamps=all_model_checkpoint_timestamps,
        last_preserved_timestamp=last_preserved_timestamp,
    )


def update_checkpoint_state(
    save_dir: AnyPath,
    model_checkpoint_path: AnyPath,
    all_model_checkpoint_paths: Iterable[AnyPath] | None = None,
    latest_filename: AnyPath | None = None,
    all_model_checkpoint_timestamps: Sequence[float] | None = None,
    last_preserved_timestamp: float | None = None,
) -> None:
    """Write the state file of `save_dir`, with `model_checkpoint_path` as the newest checkpoint."""
    state = generate_checkpoint_state_proto(
        save_dir,
        model_checkpoint_path,
        all_model_checkpoint_paths,
        all_model_checkpoint_timestamps,
        last_preserved_timestamp,
    )
    path = state_path(save_dir, latest_filename)
    if path == state.model_checkpoint_path:
        raise RuntimeError(f"The checkpoint {path} has the name of the state file. Use another path.")
    checkpoint_state.write(path, state)


def get_checkpoint_state(checkpoint_dir: AnyPath, latest_filename: AnyPath | None = None) -> Any:
    """What the folder's state file says, with its paths ready to use, or `None` if there is no such file."""
    folder, path = local_path(checkpoint_dir), state_path(checkpoint_dir, latest_filename)
    if not os.path.isfile(path):
        return None
    state = checkpoint_state.read(path)
    if not state.model_checkpoint_path:
        raise ValueError(f"Invalid checkpoint state loaded from {path}: it has no model_checkpoint_path.")
    recorded = state.model_checkpoint_path
    state.model_checkpoint_path = _located(recorded, folder)
    state.all_model_checkpoint_paths[:] = [_located(each, folder) for each in state.all_model_checkpoint_paths]
    if state.model_checkpoint_path != os.path.join(folder, recorded):
        log.warning("%s names %s, which is not there. Using %s.", path, recorded, state.model_checkpoint_path)
    return state


def _located(recorded: str, folder: str) -> str:
    """Where a recorded checkpoint is. One whose folder was moved, even from Windows, lies beside the state file."""
    stem = "" if recorded.endswith(("/", "\\")) else PureWindowsPath(recorded).name
    prefix, beside = os.path.join(folder, recorded), os.path.join(folder, stem)
    return next((each for each in (prefix, beside) if os.path.isfile(main_file(each) or "")), prefix)


def latest_checkpoint(checkpoint_dir: AnyPath, latest_filename: AnyPath | None = None) -> str | None:
    """The prefix of the newest checkpoint in a folder, or `None` if there is none."""
    state = get_checkpoint_state(checkpoint_dir, latest_filename)
    if state is None:
        return None
    if not checkpoint_exists(state.model_checkpoint_path):
        log.error("Couldn't match files for checkpoint %s", state.model_checkpoint_path)
        return None
    return str(state.model_checkpoint_path)


def checkpoint_exists(checkpoint_prefix: AnyPath) -> bool:
    """Whether there is an index with this prefix, or a file of this very name, as a V1 checkpoint is."""
    return main_file(local_path(checkpoint_prefix)) is not None


def get_checkpoint_mtimes(checkpoint_prefixes: Iterable[AnyPath]) -> list[float]:
    """The time at which each of these checkpoints was written, leaving out those that do not exist."""
    return [os.path.getmtime(path) for path in map(main_file, as_paths(checkpoint_prefixes)) if path is not None]


def remove_checkpoint(
    checkpoint_prefix: AnyPath, checkpoint_format_version: int = 2, meta_graph_suffix: str = "meta"
) -> None:
    """Delete a checkpoint's files. The state file stays as it is."""
    prefix = local_path(checkpoint_prefix)
    with durable.op_errors(f"delete the checkpoint {prefix}"):
        if checkpoint_format_version == bundle.SaverDef.V2:
            bundle_writer.remove(prefix)
        else:
            durable.remove(prefix)
        durable.remove(f"{prefix}.{meta_graph_suffix}")


def try_to_remove(prefix: str, version: int = 2, meta_graph_suffix: str = "meta") -> OpError | None:
    """Delete an old checkpoint, or say why not. That a program on Windows has it open is no reason to stop training."""
    try:
        remove_checkpoint(prefix, version, meta_graph_suffix)
    except OpError as error:
        return error
    return None


class CheckpointReader:
    """The tensors of a checkpoint, by name."""

    def __init__(self, prefix: AnyPath) -> None:
        self._tensors = open_checkpoint(local_path(prefix))

    def has_tensor(self, tensor_str: str | bytes) -> bool:
        return _as_text(tensor_str) in self._tensors.entries

    @allocating
    def get_tensor(self, tensor_str: str | bytes) -> Any:
        """A new array, or a scalar for rank 0."""
        array = self._tensors.read(_as_text(tensor_str))
        return array if array.ndim else array[()]

    def get_variable_to_shape_map(self) -> dict[str, list[int]]:
        return {name: list(self._tensors.shape(name)) for name in self._tensors.entries}

    def get_variable_to_dtype_map(self) -> dict[str, DType]:
        return {name: self._tensors.dtype(name) for name in self._tensors.entries}

    def debug_string(self) -> bytes:
        """A line for each tensor, such as `weights (DT_FLOAT) [784,10]`."""
        return "".join(
            f"{name} ({bundle.type_name(entry)}) [{','.join(map(str, self._tensors.shape(name)))}]\n"
            for name, entry in self._tensors.entries.items()
        ).encode()


def _as_text(name: str | bytes) -> str:
    return name.decode() if isinstance(name, bytes) else name


def NewCheckpointReader(filepattern: AnyPath) -> CheckpointReader:
    """A reader for the checkpoint with this prefix."""
    return CheckpointReader(filepattern)


def load_checkpoint(ckpt_dir_or_file: AnyPath) -> CheckpointReader:
    """A reader for the checkpoint with this prefix, or for the newest one in this folder."""
    return CheckpointReader(_prefix_of(ckpt_dir_or_file))


def _prefix_of(ckpt_dir_or_file: AnyPath) -> str:
    prefix = latest_checkpoint(ckpt_dir_or_file) if os.path.isdir(ckpt_dir_or_file) else ckpt_dir_or_file
    if prefix is None:
        raise ValueError(f"Couldn't find a 'checkpoint' file, or what it names, in {local_path(ckpt_dir_or_file)}.")
    return local_path(prefix)


@allocating
def load_variable(ckpt_dir_or_file: AnyPath, name: str) -> Any:
    """The value of one tensor in a checkpoint."""
    array = read_from(_prefix_of(ckpt_dir_or_file), lambda reader: reader.read(name.removesuffix(":0")))
    return array if array.ndim else array[()]


def list_variables(ckpt_dir_or_file: AnyPath) -> list[tuple[str, list[int]]]:
    """The name and shape of each tensor in a checkpoint, in order of name."""
    return sorted(load_checkpoint(ckpt_dir_or_file).get_variable_to_shape_map().items())


def init_from_checkpoint(ckpt_dir_or_file: AnyPath, assignment_map: Mapping[str, Any]) -> None:
    """Make the initializers of some variables read from a checkpoint. In eager mode, set the variables now.

    `assignment_map` goes from a name in the checkpoint to a variable or its name, or from a scope in the checkpoint
    to a scope here. Names and scopes are those of `get_variable`. A scope ends in "/", and "/" alone is the outermost.
    """
    reader = load_checkpoint(ckpt_dir_or_file)._tensors
    pairs = [pair for source, target in sorted(assignment_map.items()) for pair in _assignments(source, target)]
    for key, variable in pairs:
        if key not in reader.entries:
            raise ValueError(f"Tensor {key}, for the variable {variable.name}, is not found in {reader.prefix}.")
        shape = TensorShape(variable._save_slice_info.full_shape) if variable._save_slice_info else variable.shape
        if not shape.is_compatible_with(reader.shape(key)):
            found = f"{key} in {reader.prefix} has shape {reader.shape(key)}"
            raise ValueError(f"The variable {variable.name} has shape {shape}, but {found}.")
    pairs = [(checkpoint_ops.PartKey.of(key, x) if x._save_slice_info else key, x) for key, x in pairs]
    if executing_eagerly():
        for key, variable in pairs:
            checkpoint_ops.restore_eagerly(reader.prefix, {key: variable}, reshape=False)
        return
    for key, variable in pairs:
        with variable.graph.as_default():
            with device(variable.device):
                (value,) = checkpoint_ops.read(reader.prefix, {key: variable}, "checkpoint_initializer")
            variable.initializer = checkpoint_ops.assign(variable, value).op
        value.set_shape(variable.shape)
        variable.initial_value = value


def _assignments(source: str, target: Any) -> list[tuple[str, Variable]]:
    """The names in the checkpoint, each with its variable, that one item of an assignment map stands for."""
    if isinstance(target, Variable):
        return [(source, target)]
    if isinstance(target, PartitionedVariable | list):
        return [(source, part) for part in target]
    if not isinstance(target, str):
        raise TypeError(f"assignment_map must give a variable, a name or a scope for {source}, not {target!r}.")
    store = per_graph_instance(VariableStore)
    by_name = {name: x for name, x in store._variables.items() if not x._save_slice_info} | store._partitioned
    if target in by_name:
        return _assignments(source, by_name[target])
    if not source.endswith("/"):
        raise ValueError(f"get_variable has not made {target}. If it is a scope, map a scope to it: {{'a/': 'b/'}}.")
    old, new = source.lstrip("/"), target[: target.rfind("/") + 1].lstrip("/")
    names = [name for name in sorted(by_name) if name.startswith(new)]
    return [pair for name in names for pair in _assignments(old + name.removeprefix(new), by_name[name])]
