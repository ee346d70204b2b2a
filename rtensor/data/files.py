"""Ops on whole files."""

from __future__ import annotations

import glob
import os
from typing import Any

import numpy as np

from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import string
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import GraphKeys, name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import apply, create
from rtensor._engine.ops.shape_rules import with_rank
from rtensor._engine.variables.variable import Variable
from rtensor._formats.durable import op_errors
from rtensor._formats.paths import local_path


def contents_of(path: str) -> bytes:
    with op_errors(f"read '{path}'"), open(path, "rb") as file:
        return file.read()


def _write(xp: Any, filename: Array, contents: Array) -> list[Array]:
    path = local_path(filename.item())
    with op_errors(f"write '{path}'"):
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with open(path, "wb") as file:
            file.write(contents.item())
    return []


def _check_scalars(filename: Static, contents: Static) -> list[Dims]:
    with_rank(filename, 0, "filename")
    with_rank(contents, 0, "contents")
    return []


def _matches(xp: Any, patterns: Array) -> Array:
    return np.array(
        sorted(name for pattern in patterns.flat for name in glob.glob(pattern, include_hidden=True)), object
    )


_FILENAME = Input("filename", string)
register(OpDef(
    "ReadFile", (_FILENAME,), lambda filename: with_rank(filename, 0, "filename"),
    lambda xp, filename: contents_of(local_path(filename.item())), outputs=(string,), output_names=("contents",),
    has_effects=True,
))  # fmt: skip
register(OpDef(
    "WriteFile", (_FILENAME, Input("contents", string)),
    _check_scalars, _write, outputs=(), has_effects=True, writes_to=("filename",),
))  # fmt: skip
register(OpDef(
    "MatchingFiles", (Input("pattern", string),), lambda pattern: (None,), _matches, outputs=(string,),
    output_names=("filenames",), has_effects=True,
))  # fmt: skip


def read_file(filename: Any, name: str | None = None) -> Tensor:
    """The bytes of a file, as one string."""
    return apply("ReadFile", filename, name=name)


def write_file(filename: Any, contents: Any, name: str | None = None) -> Operation:
    """An op that writes one string as a file, and makes its folder if need be."""
    return create("WriteFile", filename, contents, name=name)


def matching_files(pattern: Any, name: str | None = None) -> Tensor:
    """The sorted names that match one or several shell patterns."""
    return apply("MatchingFiles", pattern, name=name)


def match_filenames_once(pattern: Any, name: str | None = None) -> Variable:
    """`matching_files` in a local variable, which `local_variables_initializer` fills."""
    with name_scope(name, "matching_filenames", [pattern]) as scope:
        local = [GraphKeys.LOCAL_VARIABLES]
        return Variable(matching_files(pattern), trainable=False, collections=local, validate_shape=False, name=scope)
