"""`variable_scope`: blocks that give `get_variable` a prefix, defaults, and permission to reuse variables."""

from __future__ import annotations

import copy
import functools
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.dtypes import as_dtype
from rtensor._engine.core.scopes import GraphKeys, current_graph, get_collection, graph_of, name_scope
from rtensor._engine.ops.build import convert
from rtensor._engine.variables._scope_names import ScopeNames
from rtensor._engine.variables.sharing import AUTO_REUSE, VariableStore, accepts, per_graph_instance
from rtensor._engine.variables.variable import VariableAggregation, VariableSynchronization

#: What a scope supplies to each `get_variable` that leaves it out.
_DEFAULTS = ("caching_device", "constraint", "dtype", "initializer", "partitioner", "regularizer", "use_resource")


class VariableScope:
    """A prefix for the names of variables, with the defaults that `get_variable` uses under it."""

    def __init__(
        self,
        reuse: Any,
        name: str = "",
        initializer: Any = None,
        regularizer: Any = None,
        caching_device: Any = None,
        partitioner: Any = None,
        custom_getter: Any = None,
        name_scope: str = "",
        dtype: Any = dtypes.float32,
        use_resource: bool | None = None,
        constraint: Any = None,
    ) -> None:
        self._reuse = reuse  # scripts assign to this, since nothing public turns reuse off
        self.name, self.original_name_scope = name, name_scope
        self.initializer, self.regularizer, self.constraint, self.dtype = initializer, regularizer, constraint, dtype
        self.caching_device, self.partitioner, self.use_resource = caching_device, partitioner, use_resource
        self.custom_getter = custom_getter

    @property
    def reuse(self) -> Any:
        return AUTO_REUSE if executing_eagerly() else self._reuse

    def reuse_variables(self) -> None:
        """From now on, `get_variable` in this scope shares variables and makes none."""
        self._reuse = True

    def set_caching_device(self, caching_device: Any) -> None:
        self.caching_device = caching_device

    def set_custom_getter(self, custom_getter: Any) -> None:
        self.custom_getter = custom_getter

    def set_dtype(self, dtype: Any) -> None:
        self.dtype = dtype

    def set_initializer(self, initializer: Any) -> None:
        self.initializer = initializer

    def set_partitioner(self, partitioner: Any) -> None:
        self.partitioner = partitioner

    def set_regularizer(self, regularizer: Any) -> None:
        self.regularizer = regularizer

    def set_use_resource(self, use_resource: bool | None) -> None:
        self.use_resource = use_resource

    def get_collection(self, name: Any) -> list[Any]:
        """The items of a collection whose names lie under this scope."""
        return get_collection(name, self._full_name(""))

    def global_variables(self) -> list[Any]:
        return self.get_collection(GraphKeys.GLOBAL_VARIABLES)

    def local_variables(self) -> list[Any]:
        return self.get_collection(GraphKeys.LOCAL_VARIABLES)

    def trainable_variables(self) -> list[Any]:
        return self.get_collection(GraphKeys.TRAINABLE_VARIABLES)

    def get_variable(
        self,
        var_store: VariableStore,
        name: str,
        shape: Any = None,
        dtype: Any = None,
        initializer: Any = None,
        regularizer: Any = None,
        reuse: Any = None,
        trainable: bool | None = None,
        collections: Any = None,
        caching_device: Any = None,
        partitioner: Any = None,
        validate_shape: bool = True,
        use_resource: bool | None = None,
        custom_getter: Any = None,
        constraint: Any = None,
        synchronization: VariableSynchronization = VariableSynchronization.AUTO,
        aggregation: VariableAggregation = VariableAggregation.NONE,
    ) -> Any:
        """`tf.get_variable` under this scope."""
        request = dict(locals())
        del request["self"], request["var_store"], request["custom_getter"]
        request |= {key: getattr(self, key) for key in (*_DEFAULTS, "reuse") if request[key] is None}
        request |= {"name": self._full_name(name), "dtype": as_dtype(request["dtype"]).base_dtype}
        if trainable is None:
            request["trainable"] = synchronization is not VariableSynchronization.ON_READ
        with name_scope(None):
            if dtype is not None and initializer is not None and not callable(initializer):
                _check_dtype(initializer, request["dtype"])
            return _through(self.custom_getter if custom_getter is None else custom_getter, var_store.get, request)

    @contextmanager
    def _unpartitioned(self) -> Iterator[None]:
        """A block for variables that ops update as a whole, such as moving averages."""
        before, self.partitioner = self.partitioner, None
        try:
            yield
        finally:
            self.partitioner = before

    def _full_name(self, name: str) -> str:
        if not isinstance(name, str):
            raise TypeError(f"The name of a variable must be a string, not {name!r}.")
        return f"{self.name}/{name}" if self.name else name

    def _derived(self, reuse: Any, custom_getter: Any = None, **defaults: Any) -> VariableScope:
        """A copy with the settings of a `variable_scope` block. Of all the defaults, a constraint is not inherited."""
        scope = copy.copy(self)
        scope._reuse, scope.constraint = reuse or self._reuse, None
        vars(scope).update({key: value for key, value in defaults.items() if value is not None})
        if custom_getter is not None:
            scope.custom_getter = _chained(custom_getter, self.custom_getter)
        return scope


def _check_dtype(value: Any, dtype: dtypes.DType) -> None:
    if (found := convert(value).dtype.base_dtype) is not dtype:
        raise ValueError(f"Initializer type '{found.name}' and explicit dtype '{dtype.name}' don't match.")


def _through(custom_getter: Any, getter: Callable[..., Any], request: dict[str, Any]) -> Any:
    if custom_getter is None:
        return getter(**request)
    if not callable(custom_getter):
        raise ValueError(f"Passed a custom_getter which is not callable: {custom_getter!r}")
    if request["constraint"] is None and not accepts(custom_getter, getter=getter, **request):
        del request["constraint"]  # the getter was written before there was such an argument
    return custom_getter(getter=getter, **request)


def _chained(inner: Any, outer: Any) -> Any:
    """One custom getter, in which that of the inner scope is called first."""
    if outer is None:
        return inner
    return lambda getter, *args, **kwargs: inner(functools.partial(outer, getter), *args, **kwargs)


class OpenScopes(threading.local):
    """The innermost variable scope of one thread in one graph, and the names that a `default_name` must avoid."""

    def __init__(self) -> None:
        self.current = VariableScope(False)
        self._names = ScopeNames()

    def unused(self, name: str) -> str:
        """`name`, with a suffix if the current scope has had a scope of that name since it was opened."""
        return name + self._names.free_suffix(self.current._full_name(name))

    @contextmanager
    def entered(self, name: str, prefix: str, **settings: Any) -> Iterator[VariableScope]:
        """A scope within the current one. It frees its inner names at the end, so a second visit repeats them."""
        scope = self.current._derived(**settings)
        scope.name, scope.original_name_scope = self.current._full_name(name), prefix
        self._names.take(scope.name)
        with self._as_current(scope):
            try:
                yield scope
            finally:
                self._names.free_under(scope.name)

    @contextmanager
    def resumed(self, earlier: VariableScope, **settings: Any) -> Iterator[VariableScope]:
        """A scope that was opened before, wherever we are now. The names that the visit takes are not kept."""
        self._names.take(earlier.name)
        with self._names.visit(), self._as_current(earlier._derived(**settings)) as scope:
            yield scope

    @contextmanager
    def _as_current(self, scope: VariableScope) -> Iterator[VariableScope]:
        outer, self.current = self.current, scope
        try:
            yield scope
        finally:
            self.current = outer


def get_variable_scope() -> VariableScope:
    """The innermost variable scope."""
    return per_graph_instance(OpenScopes).current


class variable_scope:
    """A block that prefixes the names of `get_variable`, and opens a name scope too. It yields a `VariableScope`.

    Given such a scope in place of a name, it goes back there. Given `None`, it makes `default_name` unique.
    """

    def __init__(
        self,
        name_or_scope: str | VariableScope | None,
        default_name: str | None = None,
        values: Iterable[Any] | None = None,
        initializer: Any = None,
        regularizer: Any = None,
        caching_device: Any = None,
        partitioner: Any = None,
        custom_getter: Any = None,
        reuse: Any = None,
        dtype: Any = None,
        use_resource: bool | None = None,
        constraint: Any = None,
        auxiliary_name_scope: bool = True,
    ) -> None:
        arguments = locals()
        self._settings = {key: arguments[key] for key in (*_DEFAULTS, "custom_getter", "reuse")}
        target = default_name if name_or_scope is None else name_or_scope
        if not isinstance(target, str | VariableScope):
            raise TypeError(f"variable_scope needs a name, a VariableScope or a default_name, but got {target!r}.")
        if not (reuse is None or reuse is AUTO_REUSE or isinstance(reuse, bool)):
            raise ValueError(f"The reuse parameter must be True, False, None or tf.AUTO_REUSE, not {reuse!r}.")
        if reuse and name_or_scope is None:
            raise ValueError("reuse=True cannot be used without a name_or_scope.")
        if not isinstance(auxiliary_name_scope, bool):
            raise TypeError(f"auxiliary_name_scope must be True or False, not {auxiliary_name_scope!r}.")
        self._target, self._needs_unique_name = target, name_or_scope is None
        self._label = target if isinstance(target, str) else target.name.rpartition("/")[2]
        self._opens_name_scope = auxiliary_name_scope and bool(self._label)
        self._graph = graph_of(values or ())
        self._entered: list[tuple[ExitStack, OpenScopes, VariableScope]] = []

    def __enter__(self) -> VariableScope:
        with ExitStack() as blocks:
            if self._graph is not current_graph():
                blocks.enter_context(self._graph.as_default())
            if self._opens_name_scope:
                blocks.enter_context(name_scope(self._label))
            scopes = per_graph_instance(OpenScopes)
            if isinstance(self._target, VariableScope):
                block = scopes.resumed(self._target, **self._settings)
            else:
                if self._needs_unique_name:
                    self._target, self._needs_unique_name = scopes.unused(self._target), False
                prefix = self._graph.get_name_scope()
                block = scopes.entered(self._target, prefix and f"{prefix}/", **self._settings)
            scope = blocks.enter_context(block)
            self._entered.append((blocks.pop_all(), scopes, scope))
        return scope

    def __exit__(self, *exception: object) -> None:
        blocks, scopes, scope = self._entered[-1]
        if scopes.current is not scope and exception[0] is None:
            raise RuntimeError(f"Improper nesting of variable_scope: '{scopes.current.name}' is still open.")
        self._entered.pop()
        blocks.close()
