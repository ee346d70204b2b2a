"""`function`: Python code that is traced once for each signature. Each call then repeats the ops of a trace."""

from __future__ import annotations

import copy
import functools
import inspect
import threading
import weakref
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from rtensor._engine.control import _structures
from rtensor._engine.control.defun import scope_name
from rtensor._engine.control.function_graph import FunctionGraph
from rtensor._engine.control.replay import Replay, Trace
from rtensor._engine.core import nest
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.conversion import is_tensor_like
from rtensor._engine.core.counting import advance, uncounted
from rtensor._engine.core.eager import EagerValue
from rtensor._engine.core.locks import released_at_fork
from rtensor._engine.core.modes import outside_functions
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import control_dependencies, current_graph, name_scope
from rtensor._engine.core.specs import TensorSpec
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import UpdatedResource, convert
from rtensor._engine.ops.dependencies import group, identity
from rtensor._engine.variables.eager import EagerVariable
from rtensor._engine.variables.variable import Variable

_PLAIN = (bool, int, float, complex, str, bytes, type(None))


def _holds_tensors(leaf: Any) -> bool:
    is_eager_array = isinstance(getattr(leaf, "flow", None), EagerValue)  # which is a Python list
    return isinstance(leaf, Tensor) or (_structures.is_composite(leaf) and not is_eager_array)


def _tensors_in(structure: Any) -> list[Tensor]:
    return _structures.all_parts(filter(_holds_tensors, nest.flatten(structure)))


def _as_result(value: Any) -> Any:
    if _structures.is_composite(value):
        return _structures.rebuilt([value], list(map(identity, _structures.parts_of(value))))[0]
    if value is None or isinstance(value, Operation):
        return value
    try:
        return identity(convert(value))
    except (TypeError, ValueError):
        raise TypeError(f"A tf.function must return tensors, in any nesting, but it returned {value!r}.") from None


class ConcreteFunction:
    """One trace of a function. It takes the tensors among the arguments, by position or by name."""

    def __init__(self, python_function: Callable[..., Any], bound: inspect.BoundArguments, may_create: bool) -> None:
        self.graph, self.name = FunctionGraph(may_create), getattr(python_function, "__name__", "function")
        self._parameters: list[Tensor] = []
        with self.graph.tracing():
            given: Any = {}
            for name, value in bound.arguments.items():
                if bound.signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
                    given[name] = value | {key: self._traced_argument(key, value[key]) for key in _in_order(value)}
                else:
                    given[name] = self._traced_argument(name, value)
            traced = inspect.BoundArguments(bound.signature, given)
            self.structured_input_signature = nest.ANY_KEYS.map(_described, (traced.args, traced.kwargs))
            self.structured_outputs = nest.map_structure(_as_result, python_function(*traced.args, **traced.kwargs))
        self.outputs = _tensors_in(self.structured_outputs)
        self._trace = Trace(self.graph, self.outputs)

    def _traced_argument(self, name: str, value: Any) -> Any:
        def placeholder(x: Tensor | TensorSpec) -> Tensor:
            label = (isinstance(x, TensorSpec) and x.name) or scope_name(name)
            self._parameters.append(made := self.graph.placeholder(x.dtype, x.shape._dims, label))
            if isinstance(x, Tensor):
                self.graph.arguments[made] = x
            return made

        def traced(leaf: Any) -> Any:
            if isinstance(leaf, TensorSpec):
                return placeholder(leaf)
            if not _holds_tensors(leaf):
                return leaf
            return _structures.rebuilt([leaf], list(map(placeholder, _structures.parts_of(leaf))))[0]

        has_tensors = any(isinstance(x, TensorSpec) or _holds_tensors(x) for x in _ARGUMENTS.flatten(value))
        return _ARGUMENTS.map(traced, value) if has_tensors else value

    @property
    def inputs(self) -> list[Tensor]:
        return [*self._parameters, *self.graph.stand_ins.values()]

    @property
    def captured_inputs(self) -> list[Any]:
        return list(self.graph.stand_ins)

    @property
    def variables(self) -> tuple[Variable, ...]:
        return tuple(self.graph.variables_read)

    @property
    def trainable_variables(self) -> tuple[Variable, ...]:
        return tuple(variable for variable in self.variables if variable.trainable)

    @property
    def output_shapes(self) -> Any:
        return nest.map_structure(lambda x: getattr(x, "shape", None), self.structured_outputs)

    @property
    def output_dtypes(self) -> Any:
        return nest.map_structure(lambda x: getattr(x, "dtype", None), self.structured_outputs)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        names = [x.op.name for x in self._parameters]
        if len(args) > len(names) or kwargs.keys() != set(names[len(args) :]):
            raise TypeError(f"{self.name} takes the tensors {names}, but got {len(args)} by position and {[*kwargs]}.")
        values = [*args, *(kwargs[name] for name in names[len(args) :])]
        for name, value in zip(names, values, strict=True):
            if not is_tensor_like(value):
                raise ValueError(f"All inputs of a concrete function must be tensors, but `{name}` is {value!r}.")
        return self._call(list(map(_conformed, map(TensorSpec.from_tensor, self._parameters), values)))

    def _call(self, tensors: Sequence[Tensor]) -> Any:
        replay = Replay(dict(zip(self._parameters, tensors, strict=True)))
        if executing_eagerly():
            return self._structured(replay.call(self._trace), lambda: None)
        advance(1)
        with name_scope(scope_name(self.name), values=tensors), uncounted():
            results = replay.call(self._trace)
            with control_dependencies(replay.effects):
                return self._structured(list(map(identity, results)), group)

    def _structured(self, tensors: list[Tensor], as_op: Callable[[], Any]) -> Any:
        """The results. An op among them, or the lack of any, becomes an op that has the function's effects."""
        if self.structured_outputs is None:
            return as_op()
        leaves = nest.flatten(self.structured_outputs)
        values = iter(_structures.rebuilt(list(filter(_holds_tensors, leaves)), tensors))
        found = [as_op() if isinstance(x, Operation) else None if x is None else next(values) for x in leaves]
        return nest.pack_sequence_as(self.structured_outputs, found)


def _in_order(mapping: Mapping[Any, Any]) -> list[Any]:
    return sorted(mapping, key=repr)


_ARGUMENTS = nest.Nesting(keys=_in_order)


def _described(leaf: Any) -> Any:
    """Other objects are left out, so that a trace does not keep them alive."""
    return TensorSpec.from_tensor(leaf) if isinstance(leaf, Tensor) else leaf if isinstance(leaf, _PLAIN) else ...


def _conformed(spec: TensorSpec, value: Any) -> Tensor:
    tensor = convert(value) if is_tensor_like(value) else convert(value, spec.dtype)
    if tensor.dtype.base_dtype is not spec.dtype or not spec.shape.is_compatible_with(tensor.shape):
        raise ValueError(f"Python inputs incompatible with input_signature: {tensor!r} is no {spec}.")
    return tensor


class _Identity:
    """A key for an object that cannot be hashed. It keeps the object, so that no other gets its id."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.value is self.value


def _key(value: Any, weak: list[Any]) -> Any:
    """What two arguments share if one trace serves both. `weak` gets the objects that the key does not keep alive."""
    if isinstance(value, Tensor | TensorSpec):
        return Tensor, value.dtype.base_dtype, value.shape._dims, value.name if isinstance(value, TensorSpec) else None
    if isinstance(value, _PLAIN):
        return type(value), repr(value) if isinstance(value, float | complex) else value  # for NaN and -0.0
    if nest.is_nested(value):
        names = tuple(_key(name, weak) for name in _in_order(value)) if isinstance(value, Mapping) else ()
        return type(value), names, *(_key(child, weak) for child in _ARGUMENTS.children(value))
    if _holds_tensors(value):
        return _structures.kind_of(value), _key(_structures.parts_of(value), weak)
    kind: Any = type(value)
    if isinstance(value, EagerVariable) or (kind.__eq__ is object.__eq__ and hasattr(value, "__weakref__")):
        weak.append(value)
        return weakref.ref, id(value)
    return (kind, value) if isinstance(value, Hashable) and not is_tensor_like(value) else _Identity(value)


class _History:
    """What a function, or a method of one object, remembers. Each graph keeps its traces under this as the key."""

    def __init__(self) -> None:
        self.is_traced = False
        self.lock = released_at_fork(threading.RLock())


class Function:
    """What `tf.function` makes of a Python function."""

    def __init__(self, python_function: Any, input_signature: Any, history: _History | None = None) -> None:
        functools.update_wrapper(self, python_function, updated=())
        self.python_function, self.input_signature = python_function, input_signature
        self._history = history or _History()
        self._of_instances: dict[int, _History] = {}

    def __get__(self, instance: Any, owner: type | None = None) -> Function:
        if instance is None or not hasattr(self.python_function, "__get__"):
            return self
        if id(instance) not in self._of_instances:
            weakref.finalize(instance, self._of_instances.pop, id(instance), None)
        history = self._of_instances.setdefault(id(instance), _History())
        return type(self)(self.python_function.__get__(instance, owner), self.input_signature, history)

    def __deepcopy__(self, memo: Any) -> Function:
        return type(self)(copy.deepcopy(self.python_function, memo), self.input_signature)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        bound = self._bound(args, kwargs)
        tensors = _structures.all_parts(filter(_holds_tensors, _ARGUMENTS.flatten(list(bound.arguments.values()))))
        return self._concrete(bound)._call(tensors)

    def get_concrete_function(self, *args: Any, **kwargs: Any) -> ConcreteFunction:
        """The trace for these arguments. A `TensorSpec` may stand for a tensor."""
        if self.input_signature is not None and not args and not kwargs:
            args = self.input_signature
        return self._concrete(self._bound(args, kwargs))

    def _bound(self, args: Sequence[Any], kwargs: dict[str, Any]) -> inspect.BoundArguments:
        """All the arguments, with tensors for arrays, and for whatever `input_signature` covers."""
        signature = inspect.signature(self.python_function)
        bound = signature.bind(*args, **kwargs)
        given = max(len(bound.args), len(args) + len(kwargs))
        bound.apply_defaults()
        if (specs := self.input_signature) is None:
            for name, value in bound.arguments.items():
                if any(map(_needs_conversion, _ARGUMENTS.flatten(value))):
                    bound.arguments[name] = _ARGUMENTS.map(lambda x: convert(x) if _needs_conversion(x) else x, value)
            return bound
        if given > len(specs):
            raise TypeError(f"This function takes only the {len(specs)} arguments that its input_signature covers.")
        covered = nest.map_structure_up_to(specs, _covered, specs, bound.args[: len(specs)], check_types=False)
        return signature.bind(*covered)

    def _concrete(self, bound: inspect.BoundArguments) -> ConcreteFunction:
        general = bound if self.input_signature is None else bound.signature.bind(*self.input_signature)
        weak: list[Any] = []
        key = _key(list(general.arguments.values()), weak)
        with outside_functions():
            graph = current_graph()
        # A trace refers to the variables that it was given, so one of them keeps it, and both can be freed together.
        home = next((value for value in weak if isinstance(value, EagerVariable)), graph)
        key = weakref.ref(graph), key
        with self._history.lock:
            traces = home._traces.setdefault(self._history, {})
            if (found := traces.get(key)) is None:
                found = self._trace(general)
                if not found.graph.is_local:
                    traces[key] = found
                    for value in weak:
                        weakref.finalize(value, _forget, weakref.ref(home), weakref.ref(self._history), key)
        return found

    def _trace(self, bound: inspect.BoundArguments) -> ConcreteFunction:
        """A first trace that makes variables is followed by a second, which shows that later calls make no more."""
        found = ConcreteFunction(self.python_function, bound, may_create=not self._history.is_traced)
        self._history.is_traced = True
        return self._trace(bound) if found.graph.has_created_variables else found


class _FreeFunction(Function):
    """One whose every trace may make variables."""

    def _trace(self, bound: inspect.BoundArguments) -> ConcreteFunction:
        return ConcreteFunction(self.python_function, bound, may_create=True)


def _forget(keeper: Callable[[], Any], history: Callable[[], Any], key: Hashable) -> None:
    """Drop a trace for an object that is gone, before another object gets its id."""
    if (home := keeper()) is not None and (owner := history()):
        home._traces[owner].pop(key, None)


def _needs_conversion(leaf: Any) -> bool:
    """An array, or the result of updating a variable, whose value is wanted."""
    return isinstance(leaf, np.ndarray | np.generic | UpdatedResource)


def _covered(spec: TensorSpec, value: Any) -> Any:
    if not isinstance(value, TensorSpec):
        return _conformed(spec, value)
    if not spec.is_compatible_with(value):
        raise ValueError(f"Python inputs incompatible with input_signature: {value} is no {spec}.")
    return value


def function(
    func: Callable[..., Any] | None = None,
    input_signature: Any = None,
    autograph: bool = True,
    experimental_autograph_options: Any = None,
    experimental_relax_shapes: bool = False,
    experimental_compile: bool | None = None,
) -> Any:
    """Decorate a function so that it is traced once for each signature, and its effects happen in order.

    A signature has the dtypes and shapes of the tensors among the arguments, and the values of the others. The Python
    code is not rewritten, so `if` on a tensor is an error. The arguments after `input_signature` are only hints.
    """
    if input_signature is not None:
        input_signature = tuple(input_signature)
        if not all(isinstance(spec, TensorSpec) for spec in nest.flatten(input_signature)):
            raise TypeError(f"Invalid input_signature {input_signature}: it must be a nested sequence of TensorSpecs.")
    if func is None:
        return functools.partial(function, input_signature=input_signature)
    if not callable(func):
        raise TypeError(f"{func!r} is not a callable object.")
    return Function(func, input_signature)


def defun(
    func: Callable[..., Any] | None = None,
    input_signature: Any = None,
    autograph: bool = True,
    experimental_autograph_options: Any = None,
    experimental_relax_shapes: bool = False,
) -> Any:
    """The forerunner of `function`. Each of its traces may make variables of its own."""
    if func is None:
        return functools.partial(defun, input_signature=input_signature)
    return _FreeFunction(func, function(func, input_signature).input_signature)
