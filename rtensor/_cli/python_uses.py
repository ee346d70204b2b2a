"""What one Python file imports, and which of TensorFlow's names it uses, read from its syntax."""

from __future__ import annotations

import ast
import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from rtensor._cli.names import Use, complaint_about

_LOOKUP_ERRORS = {"AttributeError", "ImportError", "ModuleNotFoundError"}
_ALL_ERRORS = {"BaseException", "Exception"}
#: The packages that rtensor provides, with the names that their uses get.
_ROOTS = {"tensorflow": "tensorflow", "rtensor": "tensorflow"}

_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Import(NamedTuple):
    line: int
    module: str
    #: Those after `from module import`, any of which may be a module too.
    names: tuple[str, ...]
    #: Whether it is outside any `if` and `try`.
    is_certain: bool


@dataclass
class Part:
    """Code that runs together: a file's top level, or the body of one of its functions, or the methods of a class."""

    uses: list[Use] = field(default_factory=list)
    imports: list[Import] = field(default_factory=list)
    #: The names and attributes that it refers to, any of which may be another part.
    mentions: set[str] = field(default_factory=set)
    #: Strings that could be names, as in `optimizer="adam"`.
    words: set[str] = field(default_factory=set)


class Uses(ast.NodeVisitor):
    """It follows imports under any name, and assignments such as `slim = tf.contrib.slim`.

    `exports` gives the `aliases` of another module. The top level is the part without a name. With `provides_keras`,
    the names in the package `keras` count as TensorFlow's.
    """

    def __init__(
        self, tree: ast.Module, exports: Callable[[str], Mapping[str, str]], is_main: bool, provides_keras: bool
    ) -> None:
        self.parts: dict[str, Part] = defaultdict(Part)
        #: For each variable that holds something of TensorFlow's, the dotted name of that.
        self.aliases: dict[str, str] = {}
        #: Dotted names that it assigns to: a program may keep things of its own in `tf`.
        self.assigned: set[str] = set()
        self.changes_path = False
        self._exports, self._is_main = exports, is_main
        self._roots = _ROOTS | {"keras": "keras"} if provides_keras else _ROOTS
        self._part, self._scope, self._definition, self._is_certain = self.parts[""], self.aliases, "", True
        self._original_names: dict[str, str] = {}
        self._functions: list[tuple[_Function, dict[str, str], str]] = []
        self.visit(tree)
        for function, outer_scope, definition in self._functions:  # last, as they see all that is defined around them
            self._read_body(function, outer_scope, definition)

    def _read_body(self, function: _Function, outer_scope: dict[str, str], definition: str) -> None:
        parameters = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
        self._scope = {name: path for name, path in outer_scope.items() if name not in parameters}
        self._part, self._definition = self.parts[definition], definition
        self._visit_all(function.body if isinstance(function.body, list) else [function.body])

    def _visit_all(self, nodes: Iterable[ast.AST]) -> None:
        for node in nodes:
            self.visit(node)

    def _path(self, node: ast.expr) -> str | None:
        parts = []
        while isinstance(node, ast.Attribute):
            parts.append(node.attr)
            node = node.value
        if not (isinstance(node, ast.Name) and node.id in self._scope):
            return None
        return ".".join([self._scope[node.id], *reversed(parts)])

    # Definitions

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        self._visit_all([*node.decorator_list, node.args])
        self._functions.append((node, self._scope, self._definition or node.name))
        if self._scope is not self.aliases or not self._definition:  # a method hides nothing
            self._scope.pop(node.name, None)

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_Lambda(self, node: ast.Lambda) -> None:
        self._functions.append((node, self._scope, self._definition))

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        outer_definition, outer_scope = self._definition, dict(self._scope)
        self._definition = self._definition or node.name
        mentions_before = set(self._part.mentions)
        self._visit_all(node.bases)
        self._part.mentions = mentions_before  # the methods of a base run only if this class is used
        names = (item for base in node.bases for item in ast.walk(base) if isinstance(item, ast.Name | ast.Attribute))
        for base in names:
            name = base.id if isinstance(base, ast.Name) else base.attr
            self.parts[self._definition].mentions.add(self._original_names.get(name, name))
        self._visit_all([*node.decorator_list, *node.keywords, *node.body])
        self._definition = outer_definition
        self._scope.update(outer_scope)
        self._scope.pop(node.name, None)

    # Names

    def _provided_path(self, module: str) -> str | None:
        root, dot, rest = module.partition(".")
        return f"{self._roots[root]}{dot}{rest}" if root in self._roots else None

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            if path := self._provided_path(alias.name):
                name = alias.asname or alias.name.partition(".")[0]
                self._scope[name] = path if alias.asname else self._roots[name]
                self._part.uses.append(Use(alias.lineno, path))
            else:
                self._scope.pop(alias.asname or alias.name, None)
                self._part.imports.append(Import(alias.lineno, alias.name, (), self._is_certain))

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        module = "." * node.level + (node.module or "")
        self._original_names |= {alias.asname: alias.name for alias in node.names if alias.asname}
        if path := self._provided_path(module):
            offered = {alias.name: f"{path}.{alias.name}" for alias in node.names if alias.name != "*"}
            self._part.uses += [Use(alias.lineno, offered.get(alias.name, path)) for alias in node.names]
        else:
            offered = dict(self._exports(module))
            names = tuple(alias.name for alias in node.names)
            self._part.imports.append(Import(node.lineno, module, names, self._is_certain))
        for alias in node.names:
            if alias.name == "*":
                self._scope |= offered
            elif alias.name in offered:
                self._scope[alias.asname or alias.name] = offered[alias.name]
            else:
                self._scope.pop(alias.asname or alias.name, None)

    def visit_Assign(self, node: ast.Assign) -> None:
        path = self._path(node.value)
        self._visit_all([node.value, *node.targets])
        if path:
            self._scope |= {target.id: path for target in node.targets if isinstance(target, ast.Name)}

    def _visit_comprehension(self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp) -> None:
        outer_scope, self._scope = self._scope, dict(self._scope)
        results = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        self._visit_all([*node.generators, *results])
        self._scope = outer_scope

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = _visit_comprehension

    def visit_Name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Load):
            self._part.mentions.add(self._original_names.get(node.id, node.id))
        elif self._is_certain:  # `except ImportError: tf = None` leaves the alias
            self._scope.pop(node.id, None)

    def visit_Constant(self, node: ast.Constant) -> None:
        if isinstance(node.value, str) and node.value.isidentifier():
            self._part.words.add(node.value.lower())

    def visit_Attribute(self, node: ast.Attribute) -> None:
        if (path := self._path(node)) is None:
            self._part.mentions.add(node.attr)
            self.changes_path |= node.attr == "path" and isinstance(node.value, ast.Name) and node.value.id == "sys"
            self.visit(node.value)
        elif isinstance(node.ctx, ast.Store):
            self.assigned.add(path)
        else:
            self._part.uses.append(Use(node.lineno, path))

    def visit_Call(self, node: ast.Call) -> None:
        if path := self._path(node.func):
            self._part.uses += [Use(node.lineno, path, keyword.arg) for keyword in node.keywords if keyword.arg]
        self.generic_visit(node)

    # Branches

    @contextlib.contextmanager
    def _uncertain(self) -> Iterator[None]:
        was_certain, self._is_certain = self._is_certain, False
        yield
        self._is_certain = was_certain

    def _outcome(self, test: ast.expr) -> bool | None:
        """Of a condition that can be decided here."""
        match test:
            case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
                return self._is_main
            case ast.Name("TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING"):
                return False
            case ast.Call(ast.Name("hasattr"), [owner, ast.Constant(str(name))]) if path := self._path(owner):
                return complaint_about(f"{path}.{name}") is None
            case ast.UnaryOp(ast.Not(), operand) if (outcome := self._outcome(operand)) is not None:
                return not outcome
        return None

    def visit_If(self, node: ast.If | ast.IfExp) -> None:
        self.visit(node.test)
        body, orelse = (node.body, node.orelse) if isinstance(node, ast.If) else ([node.body], [node.orelse])
        if (outcome := self._outcome(node.test)) is None:
            with self._uncertain():
                self._visit_all([*body, *orelse])
        else:
            self._visit_all(body if outcome else orelse)

    visit_IfExp = visit_If

    def visit_Try(self, node: ast.Try) -> None:
        """What a program tries in order to see whether it is there is not missing. Its fallback may be."""
        if not _is_probe(node):
            self.generic_visit(node)
            return
        uses, imports = self._part.uses, self._part.imports
        first_use, first_import = len(uses), len(imports)
        with self._uncertain():
            self._visit_all(node.body)
            tried = uses[first_use:]
            fails = any(complaint_about(use.path) for use in tried)
            if fails:
                uses[first_use:] = []
            if fails or not tried or imports[first_import:]:
                self._visit_all(node.handlers)
            if not fails:
                self._visit_all(node.orelse)
        self._visit_all(node.finalbody)


def _is_probe(statement: ast.Try) -> bool:
    """Catching everything counts only around a line or two. Around more, it is to report errors."""
    if any(isinstance(handler.body[-1], ast.Raise) for handler in statement.handlers):
        return False
    types = [handler.type or ast.Name("BaseException") for handler in statement.handlers]
    caught = {node.id for kind in types for node in ast.walk(kind) if isinstance(node, ast.Name)}
    is_short = len(statement.body) <= 2 or isinstance(statement.body[0], ast.Import | ast.ImportFrom)
    return bool(caught & _LOOKUP_ERRORS or (caught & _ALL_ERRORS and is_short))
