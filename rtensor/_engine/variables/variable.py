"""`Variable`, as it is in a graph."""

from __future__ import annotations

import enum
import functools
import inspect
import itertools
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from rtensor._engine.core import attr, hooks
from rtensor._engine.core.counting import COND_OPS, advance
from rtensor._engine.core.defaults import session_for, stacks, switches
from rtensor._engine.core.dims import Dims, is_known
from rtensor._engine.core.dtypes import DType, as_dtype
from rtensor._engine.core.modes import executing_eagerly_outside_functions, init_scope, outside_functions
from rtensor._engine.core.opdef import OpDef, OtherName, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import (
    GraphKeys,
    add_to_collections,
    colocate_with,
    current_graph,
    device,
    get_default_graph,
    name_scope,
)
from rtensor._engine.core.shape import TensorShape, as_dims
from rtensor._engine.core.tensor import Tensor, TensorLike
from rtensor._engine.core.walks import reachable
from rtensor._engine.ops import batch_rules, dependencies, gathering, scatter, state
from rtensor._engine.ops.build import UpdatedResource, apply, convert, copy_op, take_snapshot
from rtensor._engine.ops.elementwise import documented
from rtensor._engine.ops.indexed_slices import IndexedSlices
from rtensor._engine.ops.shape_rules import first_shape

_numbers = itertools.count()

register(OpDef(
    "Snapshot", ("input",), first_shape, lambda xp, x: x, gradient=lambda op, upstream: (upstream,),
    takes_snapshot=True, takes_sparse_gradient=True, batch=batch_rules.ELEMENTWISE,
    other_names=(OtherName("ReadVariableOp", "resource:input", {"dtype": attr.type}, ("value",)),),
))  # fmt: skip


class VariableSynchronization(enum.Enum):
    """When the copies of a replicated variable agree. With one copy, it only sets the default of `trainable`."""

    AUTO = 0
    NONE = 1
    ON_WRITE = 2
    ON_READ = 3


class VariableAggregation(enum.Enum):
    """How the copies of a replicated variable combine. With one copy, all ways give the same."""

    NONE = 0
    SUM = 1
    MEAN = 2
    ONLY_FIRST_REPLICA = ONLY_FIRST_TOWER = 3


class SaveSliceInfo(NamedTuple):
    """Where a part of a partitioned variable lies in the whole."""

    full_name: str
    full_shape: list[int]
    var_offset: list[int]
    var_shape: list[int]

    @property
    def spec(self) -> str:
        """As the ops on checkpoints take it."""
        spans = (f"{start},{length}" for start, length in zip(self.var_offset, self.var_shape, strict=True))
        return f"{' '.join(map(str, self.full_shape))} {':'.join(spans)}"


def _on_rows(function: str) -> Callable[..., Tensor]:
    def method(self: Variable, sparse_delta: Any, use_locking: bool = False, name: str | None = None) -> Tensor:
        if not isinstance(sparse_delta, IndexedSlices):
            raise TypeError(f"sparse_delta is not IndexedSlices: {sparse_delta!r}")
        update: Callable[..., Tensor] = getattr(scatter, function)
        return update(self._reference, sparse_delta.indices, sparse_delta.values, use_locking, name)

    return documented(method, function, f"`tf.{function}` of this variable, with the rows of `IndexedSlices`.")


def _on_slices(function: str) -> Callable[..., Tensor]:
    def method(self: Variable, indices: Any, updates: Any, name: str | None = None) -> Tensor:
        update: Callable[..., Tensor] = getattr(scatter, function)
        return update(self._reference, indices, updates, True, name)

    return documented(method, function, f"`tf.{function}` of this variable.")


def variable_creator_scope(variable_creator: Callable[..., Any]) -> AbstractContextManager[None]:
    """A block in which `variable_creator(next_creator, **arguments)` makes each variable, the innermost first."""
    blocks = current_graph()._blocks
    return blocks.changed(variable_creators=(*blocks.variable_creators, variable_creator))


class _Creatable(type):
    """Hands a call of `tf.Variable` to the creators whose blocks are open."""

    def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
        create: Callable[..., Any] = super().__call__
        creators = current_graph()._blocks.variable_creators
        if cls is not Variable or not creators or keywords.get("variable_def") is not None:
            return create(*arguments, **keywords)
        given = inspect.signature(Variable.__init__).bind(None, *arguments, **keywords)
        given.apply_defaults()
        for creator in creators:
            create = functools.partial(creator, create)
        return create(**{name: value for name, value in given.arguments.items() if name != "self"})


class Variable(TensorLike, metaclass=_Creatable):
    """A tensor that keeps its value between runs. Each session has its own value, which `initializer` sets."""

    _save_slice_info: SaveSliceInfo | None = None
    SaveSliceInfo = SaveSliceInfo

    def __new__(cls, *arguments: Any, **keywords: Any) -> Variable:
        if cls is Variable and executing_eagerly_outside_functions():
            from rtensor._engine.variables.eager import EagerVariable  # a subclass, so it imports this module

            return super().__new__(EagerVariable)
        return super().__new__(cls)

    def __init__(
        self,
        initial_value: Any = None,
        trainable: bool | None = None,
        collections: Iterable[Any] | None = None,
        validate_shape: bool = True,
        caching_device: Any = None,
        name: str | None = None,
        variable_def: Any = None,
        dtype: Any = None,
        expected_shape: Any = None,
        import_scope: str | None = None,
        constraint: Callable[[Tensor], Tensor] | None = None,
        use_resource: bool | None = None,
        synchronization: VariableSynchronization = VariableSynchronization.AUTO,
        aggregation: VariableAggregation = VariableAggregation.NONE,
        shape: Any = None,
    ) -> None:
        if variable_def is not None:
            if initial_value is not None:
                raise ValueError("variable_def and initial_value are mutually exclusive.")
            self._init_from_proto(variable_def, import_scope)
            return
        if initial_value is None:
            raise ValueError("initial_value must be specified.")
        if isinstance(collections, str):
            raise ValueError(f"collections must be a list, tuple or set, not the string {collections!r}.")
        if constraint is not None and not callable(constraint):
            raise ValueError("The `constraint` argument must be a callable.")
        self.trainable = synchronization is not VariableSynchronization.ON_READ if trainable is None else trainable
        self.constraint, self.synchronization, self.aggregation = constraint, synchronization, aggregation
        self._number = next(_numbers)  # in order of creation
        self._is_resource = switches.resource_variables if use_resource is None else bool(use_resource)
        keys = [GraphKeys.GLOBAL_VARIABLES] if collections is None else list(collections)
        graph: Any = current_graph()
        if graph.building_function:
            initial_value = graph.initial_value_outside(functools.partial(_initial_tensor, initial_value, dtype))
            self._is_resource = use_resource is not False
        with outside_functions(), name_scope(name, "Variable", [initial_value]) as scope, init_scope():
            initial = _initial_tensor(initial_value, dtype)
            if validate_shape and shape is None and not is_known(initial._dims):
                raise ValueError(f"initial_value must have a shape specified: {initial}")
            initial.shape.assert_is_compatible_with(expected_shape)
            dims = as_dims(shape) if shape is not None else initial._dims if validate_shape else None
            self._create(
                scope, initial, dims, validate_shape, keys + [GraphKeys.TRAINABLE_VARIABLES] * bool(self.trainable)
            )

    def _create(self, scope: str, initial: Tensor, dims: Dims, validate_shape: bool, collections: list[Any]) -> None:
        self.initial_value = initial
        self._shared_name = scope[:-1]
        self._reference = apply(
            "VariableV2", name=scope, shape=dims, dtype=initial.dtype.base_dtype, container="", shared_name=""
        )
        self.initializer = state.assign(self._reference, _with_initialized_reads(initial), validate_shape).op
        self._snapshot = self._new_read()
        if self._is_resource:
            advance(1)  # TensorFlow's op that tells whether it has a value
        add_to_collections(collections, self)
        self.graph._variables[self.op] = self

    def _init_from_proto(self, stored: Any, scope: str | None) -> None:
        """Use the existing ops that a VariableDef names."""

        def find(name: str) -> Any:
            return get_default_graph().as_graph_element(f"{scope}/{name}" if scope else name)

        self._reference, self.initializer = find(stored.variable_name), find(stored.initializer_name)
        if not (
            isinstance(self._reference, Tensor)
            and self._reference._is_mutable
            and isinstance(self.initializer, Operation)
        ):
            raise ValueError(f"'{stored.variable_name}' is listed as a variable, but is none that rtensor can hold.")
        self._snapshot = find(stored.snapshot_name or stored.variable_name)
        self.initial_value = (
            find(stored.initial_value_name) if stored.initial_value_name else self.initializer.inputs[1]
        )
        self.trainable, self.constraint = stored.trainable, None
        if stored.HasField("save_slice_info_def"):
            part = stored.save_slice_info_def
            name = f"{scope}/{part.full_name}" if scope else part.full_name
            self._save_slice_info = SaveSliceInfo(name, [*part.full_shape], [*part.var_offset], [*part.var_shape])
        self.synchronization = VariableSynchronization(stored.synchronization)
        self.aggregation = VariableAggregation(stored.aggregation)
        self._number, self._shared_name = next(_numbers), self.op.name
        # Our files cannot say `is_resource`, which TensorFlow would take to mean a VarHandleOp. The reads show it.
        same = self.graph._variables.get(self.op)
        self._is_resource = (
            stored.is_resource
            or (same is not None and same._is_resource)
            or any(op._definition.takes_snapshot for op in self._reference.consumers())
        )
        self.graph._variables.setdefault(self.op, self)

    def to_proto(self, export_scope: str | None = None) -> Any:
        """A VariableDef with the names of this variable's ops, or `None` if it is outside `export_scope`."""
        return hooks.exporter().variable_def(self, export_scope)

    @staticmethod
    def from_proto(variable_def: Any, import_scope: str | None = None) -> Variable:
        """The variable whose ops a VariableDef names."""
        return Variable(variable_def=variable_def, import_scope=import_scope)

    @property
    def dtype(self) -> DType:
        return self._reference.dtype.base_dtype if self._is_resource else self._reference.dtype

    @property
    def shape(self) -> TensorShape:
        return self._reference.shape

    @property
    def handle(self) -> Variable:
        """What the raw ops on a resource variable take, which here is the variable itself."""
        if not self._is_resource and self.initializer is not None:
            raise AttributeError(f"{self.name} has no handle, as it is no resource variable.")
        return self

    def get_shape(self) -> TensorShape:
        return self.shape

    def set_shape(self, shape: Any) -> None:
        self._reference.set_shape(shape)
        self._snapshot.set_shape(shape)

    def value(self) -> Tensor:
        """The tensor that ops read when they are given this variable."""
        return self._as_tensor()

    def read_value(self) -> Tensor:
        """A new read, which waits for the control dependencies that are open.

        That of a resource variable is a copy, which later writes leave alone.
        """
        self._notify_tapes()
        if not self._is_resource:
            return self._new_read()
        self.graph._count(1)  # TensorFlow passes the read through an Identity
        return take_snapshot(self._reference)

    def _new_read(self) -> Tensor:
        graph = current_graph() if current_graph().building_function else self.graph
        with graph.as_default(), colocate_with(self._reference):
            return dependencies.identity(self._reference, "read")

    def _notify_tapes(self) -> None:
        """Tell the tapes that are recording that the variable is about to be read."""
        for tape in stacks.tapes:
            tape._on_variable_read(self)

    def initialized_value(self) -> Tensor:
        """The variable's value, or its initial value in a session where it has none yet."""
        with outside_functions(), self.graph.control_dependencies(None):
            value = apply("InitializedValue", self._reference, self.initializer.inputs[1])
            # TensorFlow's is a cond on whether it has a value.
            self.graph._count(COND_OPS)
            self.graph._count(2 if self._is_resource else 1)  # `read_value` in one branch
            self.graph._count(3)  # a Switch for each branch, and their Merge
            return value

    def assign(self, value: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True) -> Any:
        """An op that sets the variable: its output, or without `read_value` the op itself."""
        is_fixed = not self._is_resource or is_known(self._reference._dims)
        if not is_fixed:  # any shape that suits the declared one will do
            value = convert(value, self.dtype)
            self.shape.assert_is_compatible_with(value.shape)
        return _result(state.assign(self._reference, value, is_fixed, use_locking, name), read_value)

    def assign_add(
        self, delta: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        """An op that adds to the variable."""
        return _result(state.assign_add(self._reference, delta, use_locking, name), read_value)

    def assign_sub(
        self, delta: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        """An op that subtracts from the variable."""
        return _result(state.assign_sub(self._reference, delta, use_locking, name), read_value)

    scatter_update = _on_rows("scatter_update")
    scatter_add = _on_rows("scatter_add")
    scatter_sub = _on_rows("scatter_sub")
    scatter_mul = _on_rows("scatter_mul")
    scatter_div = _on_rows("scatter_div")
    scatter_min = _on_rows("scatter_min")
    scatter_max = _on_rows("scatter_max")
    scatter_nd_update = _on_slices("scatter_nd_update")
    scatter_nd_add = _on_slices("scatter_nd_add")
    scatter_nd_sub = _on_slices("scatter_nd_sub")

    def count_up_to(self, limit: int) -> Tensor:
        """An op that adds 1 and gives the value from before. At `limit` it raises `OutOfRangeError`."""
        return state.count_up_to(self._reference, limit)

    def sparse_read(self, indices: Any, name: str | None = None) -> Tensor:
        """The rows `indices`."""
        return gathering.gather(self, indices, name=name)

    def gather_nd(self, indices: Any, name: str | None = None) -> Tensor:
        """`tf.gather_nd` of this variable."""
        return gathering.gather_nd(self, indices, name)

    def eval(self, session: Any = None) -> Any:
        """A copy of the value in `session`, or in the default session."""
        return self._reference.eval(session=session)

    def load(self, value: Any, session: Any = None) -> None:
        """Set the value in `session` now, without adding an op to the graph."""
        session_for(self, session, "load").run(self.initializer, {self.initializer.inputs[1]: value})

    def _as_graph_element(self) -> Tensor:
        return self._reference

    def _as_tensor(self) -> Tensor:
        if self._is_resource:
            self._notify_tapes()
            return take_snapshot(self._reference)
        for tape in stacks.tapes:
            tape._on_variable_read(self)
            tape._record(self._snapshot.op)
        return self._snapshot

    def __repr__(self) -> str:
        return f"<tf.Variable '{self.name}' shape={self.shape} dtype={self.dtype.name}>"


def _result(updated: Tensor, read_value: bool) -> Tensor | Operation:
    if read_value:
        return updated
    if isinstance(updated, UpdatedResource):
        updated.graph._count(-1)  # the read after the update is left out
    return updated.op


def _initial_tensor(value: Any, dtype: Any) -> Tensor:
    dtype = None if dtype is None else as_dtype(dtype).base_dtype
    if not callable(value):
        return convert(value, dtype, "initial_value")
    with name_scope("Initializer"), device(None):
        return convert(value(), dtype, "initial_value")


def _with_initialized_reads(value: Tensor) -> Tensor:
    """`value`, with each variable that it reads replaced by its `initialized_value`.

    So one run can initialise variables that start from each other.
    """
    ancestors = sorted(reachable([value.op], _sources), key=lambda op: op._id)
    safe: dict[Tensor, Tensor] = {}
    for op in ancestors:
        if op in op.graph._variables:
            safe[op.outputs[0]] = op.graph._variables[op].initialized_value()
        elif _can_copy(op) and any(x in safe for x in op.inputs):
            safe.update(zip(op.outputs, copy_op(op, [safe.get(x, x) for x in op.inputs]).outputs, strict=True))
    return safe.get(value, value)


def _can_copy(op: Operation) -> bool:
    return not (op._definition.writes or op._definition.describe or op._bodies or op.type == "InitializedValue")


def _sources(op: Operation) -> list[Operation]:
    """Control flow and ops on variables are used as they are, so the walk ends at them."""
    is_end = op._bodies or any(slot.is_ref for slot in op._definition.signature)
    return [] if is_end else [x.op for x in op.inputs]
