"""From the source of Python 2 to a syntax tree of Python 3. The file does not change."""

from __future__ import annotations

import ast
import functools
import importlib.util
import re
import warnings
from typing import Any

#: Some are matters of style. The others would add a line for an import, and `runtime` has those names.
_UNUSED_FIXERS = {
    "buffer", "future", "idioms", "intern", "operator", "reduce", "reload", "set_literal", "sorted", "ws_comma",
}  # fmt: skip
_PYTHON_3_NODES = (
    ast.AnnAssign, ast.AsyncFunctionDef, ast.JoinedStr, ast.MatMult, ast.NamedExpr, ast.Nonlocal, ast.YieldFrom,
)  # fmt: skip


def translate(source: bytes, path: str) -> ast.Module | None:
    """`None` if it is not Python 2."""
    from fissix.pgen2.parse import ParseError
    from fissix.pgen2.tokenize import TokenError

    try:
        text = str(_refactoring_tool().refactor_string(importlib.util.decode_source(source) + "\n", path))
        tree = _parse(text, path)
    except (ParseError, SyntaxError, TokenError, UnicodeDecodeError):
        return None
    if any(map(_needs_python_3, ast.walk(tree))):
        return None
    _Operators().visit(tree)
    return ast.fix_missing_locations(tree)


@functools.cache
def _refactoring_tool() -> Any:
    from fissix import refactor

    class Tool(refactor.RefactoringTool):  # type: ignore[misc]
        """It logs nothing: a call of `logging` here would configure the program's root logger."""

        def log_message(self, *message: object) -> None:
            pass

        log_debug = log_message

    names = refactor.get_all_fix_names("fissix.fixes")
    return Tool([f"fissix.fixes.fix_{name}" for name in names if name not in _UNUSED_FIXERS])


def _parse(text: str, path: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):  # about escapes that Python 2 allowed
        try:
            return ast.parse(text, path)
        except TabError:  # in Python 2, a tab went to the next multiple of 8
            return ast.parse(re.sub(r"(?m)^[ \t]+", lambda indent: indent[0].expandtabs(8), text), path)


def _needs_python_3(node: ast.AST) -> bool:
    """fissix reads both languages."""
    is_annotated = getattr(node, "annotation", None) or getattr(node, "returns", None)
    return bool(isinstance(node, _PYTHON_3_NODES) or is_annotated or getattr(node, "kwonlyargs", None))


def _call(helper: str, *arguments: ast.expr) -> ast.Call:
    """Of a function in `runtime`."""
    return ast.Call(ast.Name(f"__{helper}__", ast.Load()), list(arguments), [])


class _Operators(ast.NodeTransformer):
    """Gives `/` and `%` their old meanings."""

    def __init__(self) -> None:
        self._has_true_division = False

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST:
        self._has_true_division |= node.module == "__future__" and any(name.name == "division" for name in node.names)
        return node

    def _is_classic_division(self, operator: ast.operator) -> bool:
        return isinstance(operator, ast.Div) and not self._has_true_division

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if self._is_classic_division(node.op):
            return ast.copy_location(_call("divide", node.left, node.right), node)
        if isinstance(node.op, ast.Mod) and isinstance(node.left, ast.Constant) and isinstance(node.left.value, str):
            node.right = _call("as_text", node.right)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        if not self._is_classic_division(node.op):
            return node
        if isinstance(node.target, ast.Name):
            quotient = _call("divide_in_place", ast.Name(node.target.id, ast.Load()), node.value)
            return ast.copy_location(ast.Assign([node.target], quotient), node)
        node.target.value = _call("dividends_of", node.target.value)  # so that its parts are evaluated once
        return node
