"""Starting some variables from another model's checkpoint, whose vocabularies may differ."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.core.scopes import GraphKeys, get_collection
from rtensor._engine.ops import gathering, joining, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.variables.initializers import zeros_initializer
from rtensor.gfile import GFile
from rtensor.train import checkpoint_ops
from rtensor.train.checkpoints import AnyPath, init_from_checkpoint, load_checkpoint


class VocabInfo(NamedTuple):
    """The files that name the rows of a matrix, or with `axis=1` its columns: now, and in a checkpoint.

    New words and the buckets for unknown ones start from `backup_initializer`, by default at 0.
    """

    new_vocab: Any
    new_vocab_size: int
    num_oov_buckets: int
    old_vocab: Any
    old_vocab_size: int = -1
    backup_initializer: Any = None
    axis: int = 0


def _chosen(choice: Any) -> dict[str, list[Any]]:
    """The parts of each variable, by its name in a checkpoint."""
    if isinstance(choice, str | None):
        variables = get_collection(GraphKeys.TRAINABLE_VARIABLES, choice)
    elif not isinstance(choice, list | tuple):
        raise ValueError(f"vars_to_warm_start must be a pattern, or a list of patterns or variables, not {choice!r}.")
    else:
        matches = [get_collection(GraphKeys.GLOBAL_VARIABLES, x) if isinstance(x, str) else [x] for x in choice]
        variables = list({id(x): x for x in itertools.chain(*matches)}.values())
    parts: dict[str, list[Any]] = {}
    for key, variable in checkpoint_ops.by_name(variables).items():
        parts.setdefault(getattr(key, "name", key), []).append(variable)
    return parts


def _words(path: AnyPath, count: int) -> list[bytes]:
    with GFile(path, "rb") as file:
        words = [line.rstrip(b"\r\n") for line in file]
    if count > len(words):
        raise ValueError(f"The vocabulary {path!r} should have {count} words, but has {len(words)}.")
    return words if count < 0 else words[:count]


def _start_by_words(parts: Sequence[Any], saved: Any, key: str, info: VocabInfo) -> None:
    """Give each new word the row, or the column, that it had."""
    if info.axis not in (0, 1):
        raise ValueError(f"The axis of a VocabInfo must be 0 or 1, not {info.axis}.")
    first, axis = parts[0], info.axis
    shape = list(first._save_slice_info.full_shape) if first._save_slice_info else first.shape.as_list()
    old_words = _words(info.old_vocab, info.old_vocab_size)
    old_shape = list(saved.shape(key)) if key in saved.entries else None
    if len(shape) != 2 or shape[axis] != info.new_vocab_size + info.num_oov_buckets:
        raise ValueError(f"{first.name} has the shape {shape}, which does not suit {info}.")
    if (
        not old_shape
        or len(old_shape) != 2
        or old_shape[axis] < len(old_words)
        or old_shape[1 - axis] != shape[1 - axis]
    ):
        found = f"{key} in {saved.prefix} has the shape {old_shape}" if old_shape else f"{saved.prefix} has no {key}"
        raise ValueError(f"{first.name} of shape {shape} cannot start from {len(old_words)} words: {found}.")
    old_places = {word: place for place, word in enumerate(old_words)}
    words = _words(info.new_vocab, info.new_vocab_size)
    places = np.array([old_places.get(word, -1) for word in words] + [-1] * info.num_oov_buckets)
    new_count, width = int((places < 0).sum()), shape[1 - axis]
    places[places < 0] = old_shape[axis] + np.arange(new_count)
    with first.graph.as_default():
        (old,) = checkpoint_ops.read(saved.prefix, {key: first}, "checkpoint_initializer")
        fresh = convert((info.backup_initializer or zeros_initializer())([new_count * width, 1]), old.dtype)
        fresh = shapes.reshape(fresh, [width, new_count] if axis else [new_count, width])
        whole = gathering.gather(joining.concat([old, fresh], axis), places, axis=axis)
        for part in parts:
            row, column = part._save_slice_info.var_offset if part._save_slice_info else (0, 0)
            rows, columns = part.shape.as_list()
            part.initial_value = shapes.reshape(whole[row : row + rows, column : column + columns], [rows, columns])
            part.initializer = checkpoint_ops.assign(part, part.initial_value).op


def warm_start(
    ckpt_to_initialize_from: AnyPath,
    vars_to_warm_start: Any = ".*",
    var_name_to_vocab_info: Mapping[str, VocabInfo] | None = None,
    var_name_to_prev_var_name: Mapping[str, str] | None = None,
) -> None:
    """Make the initializers of some variables read from a checkpoint.

    They are the trainable ones that match a pattern, any that match one in a list, or those in a list. `None` chooses
    just those that have a `VocabInfo`.
    """
    vocabularies, old_names = var_name_to_vocab_info or {}, var_name_to_prev_var_name or {}
    chosen, saved = _chosen(vars_to_warm_start), load_checkpoint(ckpt_to_initialize_from)._tensors
    if unused := {*vocabularies, *old_names} - chosen.keys():
        raise ValueError(f"The settings name {sorted(unused)}, but the variables to warm-start are {sorted(chosen)}.")
    object_keys = saved.keys_by_variable_name() or {}
    for name, parts in chosen.items():
        key = old_names.get(name, name)
        key = key if key in saved.entries else object_keys.get(key, key)
        if name in vocabularies:
            _start_by_words(parts, saved, key, vocabularies[name])
        elif vars_to_warm_start:
            init_from_checkpoint(saved.prefix, {key: parts})
