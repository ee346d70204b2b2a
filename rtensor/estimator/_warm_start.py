"""What an estimator starts from when its folder has no checkpoint."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from rtensor._formats.graphs.saved_models import variables_prefix
from rtensor._formats.paths import local_path


class WarmStartSettings(NamedTuple):
    """The arguments of `tf.train.warm_start`."""

    ckpt_to_initialize_from: Any
    vars_to_warm_start: Any = ".*"
    var_name_to_vocab_info: Mapping[str, Any] | None = None
    var_name_to_prev_var_name: Mapping[str, str] | None = None


def warm_start_settings(source: Any) -> WarmStartSettings | None:
    """From themselves, or from the path of a checkpoint, of its folder or of a SavedModel."""
    if isinstance(source, WarmStartSettings | None):
        return source
    if not isinstance(source, str | bytes | os.PathLike):
        raise ValueError(f"warm_start_from must be a path or WarmStartSettings, not {source!r}.")
    exported = variables_prefix(local_path(source))
    return WarmStartSettings(exported if os.path.exists(f"{exported}.index") else local_path(source))
