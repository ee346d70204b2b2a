"""Parsing a script of Python 3 or 2, or a notebook."""

from __future__ import annotations

import ast
import bisect
import json
import re
import warnings
from pathlib import Path
from typing import NamedTuple

from rtensor._dropin.python2.translation import translate

#: IPython's commands that run the Python after them.
_TIMER = re.compile(r"(?m)^([ \t]*)(?:%%(?:time|timeit|capture|prun)\b.*|%time(?:it)?[ \t]+(?:-\w[ \t]*\d+[ \t]+)*)")
_COMMAND = re.compile(r"(?m)^([ \t]*)(?:(?:[\w, ]+=[ \t]*)?(?:!(?!=)|%[A-Za-z]|\?).*|[\w.]+\?+[ \t]*)$")


class Source(NamedTuple):
    path: str
    tree: ast.Module
    #: For a notebook, the number of lines before each cell. The tree's lines count through all cells.
    cell_offsets: tuple[int, ...] = ()

    def place(self, line: int) -> str:
        if not self.cell_offsets:
            return f"{self.path}:{line}"
        cell = bisect.bisect_left(self.cell_offsets, line)
        return f"{self.path}:cell {cell}:{line - self.cell_offsets[cell - 1]}"


def read(path: str) -> Source:
    content = Path(path).read_bytes()
    return _notebook(content, path) if path.lower().endswith(".ipynb") else Source(path, _parse(content, path))


def _parse(source: bytes, path: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):  # about the script's own escapes
            return ast.parse(source, path)
    except SyntaxError:
        if tree := translate(source, path):
            return tree
        raise


def _notebook(content: bytes, path: str) -> Source:
    try:
        document = json.loads(content)
        cells = document["cells"] if "cells" in document else document["worksheets"][0]["cells"]  # before format 4
        texts = [
            "".join(cell.get("source", cell.get("input", ""))) if cell["cell_type"] == "code" else "" for cell in cells
        ]
    except (AttributeError, LookupError, TypeError) as error:
        raise ValueError(f"{path} is not a Jupyter notebook.") from error
    statements, offsets = [], [0]
    for number, text in enumerate(texts, 1):
        statements += ast.increment_lineno(_cell(text, f"{path}, cell {number}"), offsets[-1]).body
        offsets.append(offsets[-1] + text.count("\n") + 1)
    return Source(path, ast.Module(statements, []), tuple(offsets))


def _cell(text: str, name: str) -> ast.Module:
    try:
        return _parse(text.encode(), name)
    except SyntaxError:
        text = _TIMER.sub(r"\1", text)
    is_python = not text.lstrip().startswith("%%")
    return _parse(_COMMAND.sub(r"\1pass", text).encode() if is_python else b"", name)
