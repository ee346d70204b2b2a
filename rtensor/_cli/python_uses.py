"""The names of TensorFlow's that a Python script uses, read from its syntax."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterator

from rtensor._cli.names import Use


def uses(source: bytes, filename: str) -> Iterator[Use]:
    """It follows imports under any name, and assignments such as `slim = tf.contrib.slim`."""
    with warnings.catch_warnings(action="ignore"):  # about the script's own escapes
        nodes = list(ast.walk(ast.parse(source, filename)))
    aliases: dict[str, str] = {}
    statements = [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom | ast.Assign)]
    for node in sorted(statements, key=lambda node: node.lineno):
        if not isinstance(node, ast.Assign):
            yield from _imports(node, aliases)
        elif path := _path(node.value, aliases):
            aliases |= {target.id: path for target in node.targets if isinstance(target, ast.Name)}
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    inner = {attribute.value for attribute in attributes}
    own = tuple({f"{_path(attribute, aliases)}." for attribute in attributes if isinstance(attribute.ctx, ast.Store)})
    for attribute in attributes:
        path = None if attribute in inner else _path(attribute, aliases)
        if path and not f"{path}.".startswith(own):  # a script may keep things of its own in `tf`
            yield Use(attribute.lineno, path)


def _imports(statement: ast.Import | ast.ImportFrom, aliases: dict[str, str]) -> Iterator[Use]:
    is_from = isinstance(statement, ast.ImportFrom)
    package = f"{'.' * statement.level}{statement.module}." if isinstance(statement, ast.ImportFrom) else ""
    for alias in statement.names:
        root, dot, rest = (package + alias.name).removesuffix(".*").partition(".")
        if root in ("tensorflow", "rtensor"):
            path = f"tensorflow{dot}{rest}"
            aliases |= {alias.asname or alias.name: path} if alias.asname or is_from else {root: "tensorflow"}
            yield Use(alias.lineno, path)


def _path(node: ast.expr, aliases: dict[str, str]) -> str | None:
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    if not (isinstance(node, ast.Name) and node.id in aliases):
        return None
    return ".".join([aliases[node.id], *reversed(parts)])
