"""`rtensor check`: what a script or a model needs that rtensor lacks."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from rtensor._cli import model_paths, names, r_uses
from rtensor._cli.python_programs import Program
from rtensor._formats.checkpoints.checkpoint_files import open_checkpoint
from rtensor._formats.graphs import model_files
from rtensor._formats.graphs.functions import with_inner_ops
from rtensor._formats.graphs.op_types import REASON, stored_type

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
    return _problems(path), []


def _problems(path: str) -> list[str]:
    if path.lower().endswith(".r"):
        return [f"{path}:{line}: {text}" for line, text in names.missing(r_uses.uses(Path(path).read_bytes()))]
    if model_paths.is_caffe(path):
        from rtensor.caffe import reports

        return reports.problems(path)
    if model_paths.is_keras(path):
        from rtensor._cli import keras_files

        return keras_files.problems(path)
    if prefix := model_paths.checkpoint_prefix(path):
        checkpoint = open_checkpoint(prefix)
        for name in checkpoint.entries:
            checkpoint.read(name)
        return []
    return list(dict.fromkeys(_lacking_ops(path)))


def _lacking_ops(path: str) -> Iterator[str]:
    for graph_def in model_files.graphs_in(model_paths.read(path)):
        lacking = defaultdict(list)
        for op in with_inner_ops(model_paths.imported(path, graph_def).get_operations()):
            if REASON in op._attrs:
                lacking[stored_type(op), op._attrs[REASON]].append(op.name)
        lines = _node_lines(path) if lacking else {}
        for (op_type, reason), (first, *others) in lacking.items():
            place, more = f":{lines[first]}" if first in lines else "", f" (and {len(others)} more)" * bool(others)
            yield f"{path}{place}: {op_type} '{first}'{more} {reason}."


def _node_lines(path: str) -> dict[str, int]:
    """For a model in text form, the first line that has each name."""
    lines: dict[str, int] = {}
    for number, line in enumerate(Path(path).read_bytes().split(b"\n"), 1):
        for name in re.findall(rb"""\bname: *["']([\w./-]+)""", line):
            lines.setdefault(name.decode(), number)
    return lines
