"""`Module`: an object that finds the variables among its attributes."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from rtensor._engine.core import nest, scopes
from rtensor._engine.core.deferred import resume_restore
from rtensor._engine.core.shape import TensorShape, as_dims
from rtensor._engine.variables.variable import Variable

_Path = tuple[Any, ...]


def _leaves(path: _Path, value: Any) -> Iterator[tuple[_Path, Any]]:
    if not nest.is_nested(value):
        yield path, value
        return
    keys = sorted(value) if isinstance(value, Mapping) else getattr(value, "_fields", range(len(value)))
    for key, child in zip(keys, nest.Nesting().children(value), strict=True):
        yield from _leaves((*path, key), child)


def _is_same(a: Any, b: Any) -> bool:
    """A tensor makes its `shape` anew for each reader, so shapes go by their sizes."""
    return a is b or (isinstance(a, TensorShape) and isinstance(b, TensorShape) and as_dims(a) == as_dims(b))


@dataclass
class NoDependency:
    """Assigned to a module's attribute, it stores `value`, which is then not searched for variables."""

    value: Any


def leave_out(module: Any, names: Iterable[str]) -> None:
    """Stop searching these attributes of one module."""
    key = "_TF_MODULE_IGNORED_PROPERTIES"
    vars(module)[key] = frozenset({key, *getattr(module, key, ()), *names})


class Module:
    """A named holder of variables and of other modules, which a `Checkpoint` can save."""

    #: The attributes that are not searched. Subclasses extend it, under this name.
    _TF_MODULE_IGNORED_PROPERTIES: frozenset[str] = frozenset()

    def __init__(self, name: str | None = None) -> None:
        if name is None:
            name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", type(self).__name__).lower()
        elif not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise ValueError(f"{name!r} is not a valid module name: it must be a Python identifier.")
        self._name = name
        with scopes.name_scope(name) as scope:
            self._scope_name = scope

    def __setattr__(self, name: str, value: Any) -> None:
        """As in TensorFlow, even a property with no setter may be given the value that it has."""
        if isinstance(value, NoDependency):
            leave_out(self, [name])
            value = value.value
        member = getattr(type(self), name, None)
        if isinstance(member, property) and member.fset is None and _is_same(getattr(self, name), value):
            return
        super().__setattr__(name, value)
        resume_restore(self)

    def _track_trackable(self, trackable: Any, name: str, overwrite: bool = False) -> Any:
        """For a library's subclass: save one more object under this name."""
        if not overwrite and vars(self).get(name, trackable) is not trackable:
            raise ValueError(f"Another object is saved as {name!r} already. Pass overwrite=True.")
        vars(self)[name] = trackable
        return trackable

    @property
    def name(self) -> str:
        return self._name

    @property
    def name_scope(self) -> scopes.name_scope:
        """The name scope that was opened for the module when it was made."""
        return scopes.name_scope(self._scope_name)

    @property
    def variables(self) -> tuple[Variable, ...]:
        """Its own, sorted by attribute, and then those of the modules that it holds."""
        return tuple(self._flatten(predicate=lambda item: isinstance(item, Variable)))

    @property
    def trainable_variables(self) -> tuple[Variable, ...]:
        return tuple(self._flatten(predicate=lambda item: isinstance(item, Variable) and item.trainable))

    @property
    def submodules(self) -> tuple[Module, ...]:
        """The modules that it holds, directly or not."""
        return tuple(self._flatten(predicate=lambda item: isinstance(item, Module)))

    @classmethod
    def with_name_scope(cls, method: Callable[..., Any]) -> Callable[..., Any]:
        """Decorate a method so that it runs in its module's name scope."""

        @functools.wraps(method)
        def in_scope(self: Module, *args: Any, **kwargs: Any) -> Any:
            with self.name_scope:
                return method(self, *args, **kwargs)

        return in_scope

    def _no_dependency(self, value: Any) -> Any:
        """`value`. Subclasses pass a container through this to keep it unwrapped, as all are here."""
        return value

    def _flatten(
        self,
        recursive: bool = True,
        predicate: Callable[[Any], bool] | None = None,
        attribute_traversal_key: Callable[[str], Any] | None = None,
        with_path: bool = False,
    ) -> Iterator[Any]:
        """The leaves of the attributes that satisfy `predicate`: each once, or `with_path` once for each way to it."""
        seen = {id(self)}

        def walk(module: Module, prefix: _Path, ancestors: set[int]) -> Iterator[Any]:
            inner = []
            for key in sorted(vars(module).keys() - self._TF_MODULE_IGNORED_PROPERTIES, key=attribute_traversal_key):
                for path, leaf in _leaves((*prefix, key), vars(module)[key]):
                    if id(leaf) in (ancestors if with_path else seen):
                        continue
                    seen.add(id(leaf))
                    if predicate is None or predicate(leaf):
                        yield (path, leaf) if with_path else leaf
                    if recursive and isinstance(leaf, Module):
                        inner.append((path, leaf))
            for path, child in inner:
                yield from walk(child, path, ancestors | {id(child)})

        return walk(self, (), {id(self)})
