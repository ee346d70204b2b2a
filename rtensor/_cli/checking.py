"""`rtensor check`: what a script or a model needs that rtensor lacks."""

from __future__ import annotations

import os
from pathlib import Path

from rtensor._cli import model_paths, names, r_uses
from rtensor._cli.python_programs import Program
from rtensor._formats.checkpoints.checkpoint_files import open_checkpoint

_PYTHON_SUFFIXES = (".py", ".ipynb")
_MODEL_SUFFIXES = (".pb", ".pbtxt", ".meta", ".index")
#: Files of a SavedModel that hold no graph.
_SIDE_FILES = ("fingerprint.pb", "keras_metadata.pb")


def files_in(path: str) -> list[str]:
    """The scripts and models in a folder, at any depth; or any other path by itself."""
    if not os.path.isdir(path):
        return [path]
    found = []
    for folder, folders, files in os.walk(path):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [os.path.join(folder, name) for name in files if name not in _SIDE_FILES]
    return sorted(filter(_is_checked, found)) or [path]


def _is_checked(path: str) -> bool:
    if path.lower().endswith((*_PYTHON_SUFFIXES, ".r", *_MODEL_SUFFIXES)) or model_paths.is_caffe(path):
        return True
    if not path.endswith(model_paths.KERAS_SUFFIXES):
        return False
    from rtensor._cli import keras_files

    return not keras_files.holds_only_data(path)


def report(path: str) -> tuple[list[str], list[str]]:
    """A line of text for each thing that rtensor lacks, and for each doubt that remains."""
    if os.path.isdir(path):
        raise ValueError(f"{path} holds no script and no model.")
    if path.lower().endswith(_PYTHON_SUFFIXES):
        program = Program(path)
        return program.problems(), program.caveats()
    if path.lower().endswith(".r"):
        return [f"{path}:{line}: {text}" for line, text in names.missing(r_uses.uses(Path(path).read_bytes()))], []
    if model_paths.is_caffe(path):
        from rtensor.caffe import reports

        return reports.problems(path), []
    if model_paths.is_keras(path):
        from rtensor._cli import keras_files

        return keras_files.problems(path), []
    if prefix := model_paths.checkpoint_prefix(path):
        checkpoint = open_checkpoint(prefix)
        for name in checkpoint.entries:
            checkpoint.read(name)
        return [], []
    from rtensor._cli import stored_graphs

    return stored_graphs.report(path)
