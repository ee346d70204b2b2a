"""`Graph`: operations, their names, collections, and the `with` blocks that affect how new operations are made."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from types import MappingProxyType
from typing import Any
from weakref import WeakKeyDictionary

from rtensor._engine.core import defaults, hooks
from rtensor._engine.core.body import (
    OUT_OF_REACH,
    Body,
    Dependencies,
    capture,
    capture_dependencies,
    encloses,
    usable_in,
)
from rtensor._engine.core.device import DeviceSpec
from rtensor._engine.core.locks import released_at_fork
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor, TensorLike, graph_element

_OUTER_NAME = re.compile(r"[A-Za-z0-9.][A-Za-z0-9_.\-/]*")
_INNER_NAME = re.compile(r"[A-Za-z0-9_.\-/]*")


class _Blocks(threading.local):
    """The `with` blocks that are open in one thread, outermost first."""

    scope = container = ""
    body: Body | None = None
    is_counting = True
    dependencies: tuple[Dependencies, ...] = ()
    devices: tuple[DeviceSpec | Callable[[Operation], Any], ...] = ()
    colocated: tuple[Operation, ...] = ()
    variable_creators: tuple[Callable[..., Any], ...] = ()
    gradient_names: Mapping[str, str] = MappingProxyType({})

    @contextmanager
    def changed(self, **values: Any) -> Iterator[None]:
        before = {key: getattr(self, key) for key in values}
        vars(self).update(values)
        try:
            yield
        finally:
            vars(self).update(before)


class Graph:
    """A set of operations that only grows. Sessions run parts of it."""

    #: Whether this is the graph in which a function is traced.
    building_function = False
    #: Whether an op on its tensors joins it even in eager mode, as with Keras's symbolic tensors.
    is_for_eager_mode = False

    def __init__(self) -> None:
        self.seed: int | None = None
        self._operations: dict[str, Operation] = {}
        #: The imported ops that number their outputs otherwise than their nodes did, under the names in the file.
        self._stored_names: dict[str, Tensor | Operation] = {}
        self._op_count = 0  # what TensorFlow's graph would hold; see `counting`
        self._name_counts: dict[str, int] = {}
        self._collections: dict[Any, list[Any]] = {}
        self._variables: dict[Operation, Any] = {}  # the `Variable` behind each VariableV2 op
        self._traces: WeakKeyDictionary[Any, dict[Any, Any]] = WeakKeyDictionary()  # those of each `tf.function`
        self._unfeedable: set[Tensor] = set()
        self._unfetchable: set[Operation] = set()
        self._finalized = False
        self._blocks = _Blocks()
        self._lock = released_at_fork(threading.RLock())

    @property
    def version(self) -> int:
        """The number of operations."""
        return len(self._operations)

    @property
    def finalized(self) -> bool:
        return self._finalized

    def finalize(self) -> None:
        """Forbid further changes: a guard against adding ops inside a training loop."""
        self._finalized = True

    def as_graph_def(self, from_version: int | None = None, add_shapes: bool = False) -> Any:
        """The graph as a `tf.GraphDef`. As in TensorFlow 1.15, that is every op, whatever `from_version` is."""
        return hooks.exporter().graph_def(self, add_shapes)

    @property
    def graph_def_versions(self) -> Any:
        """The `versions` of `as_graph_def()`."""
        return Graph().as_graph_def().versions

    def _repr_svg_(self) -> str:
        """The picture that a notebook shows."""
        return hooks.graph_picture(self)

    def _check_open(self) -> None:
        if self._finalized:
            raise RuntimeError("Graph is finalized and cannot be modified.")

    def _add(self, op: Operation) -> None:
        """Add a new operation, and apply the open blocks to it."""
        self._check_open()
        body = op._body = None if op.type == "Placeholder" else self._blocks.body  # only the outside can be fed
        op.inputs = tuple([usable_in(body, tensor) for tensor in op.inputs])
        sources = {tensor.op for tensor in op.inputs}
        for block in self._blocks.dependencies:
            if block.made_inside.isdisjoint(sources):  # otherwise an input already waits for the same ops
                op.control_inputs += [other for other in block.required if other not in sources]
            block.made_inside.add(op)
        for other in op.control_inputs:
            if not encloses(other._body, body):
                raise ValueError(other._blame(*OUT_OF_REACH))
        self._place(op)
        if self._blocks.container and op._attrs.get("container") == "":
            op._attrs["container"] = self._blocks.container
        if op.type in self._blocks.gradient_names:
            op._attrs["_gradient_op_type"] = self._blocks.gradient_names[op.type]
        with self._lock:
            if self._operations.setdefault(op.name, op) is not op:
                raise ValueError(f"Duplicate node name in graph: '{op.name}'")
            op._id = len(self._operations)
        for tensor in op.inputs:
            tensor._consumers.append(op)
        if body is not None:
            body.ops.append(op)
        self._count_op(op.inputs)
        if body is not self._blocks.body:
            capture(self._blocks.body, op.outputs)  # TensorFlow's placeholder is inside already

    def _count(self, count: int) -> None:
        if self._blocks.is_counting:
            with self._lock:
                self._op_count += count

    def _count_op(self, inputs: Sequence[Any]) -> None:
        count, body = 1, self._blocks.body
        if body is not None and self._blocks.is_counting:
            count += capture(body, inputs)
            if body.is_loop and (body.outer_dependencies or self._blocks.dependencies):
                count += capture_dependencies(body, inputs, self._blocks.dependencies)
        self._count(count)

    def _place(self, op: Operation) -> None:
        for choice in reversed(self._blocks.devices):
            if isinstance(choice, DeviceSpec):
                op.device = choice.make_merged_spec(DeviceSpec.from_string(op.device)).to_string()
            else:
                chosen = choice(op) or ""
                op.device = chosen.to_string() if isinstance(chosen, DeviceSpec) else chosen
        variables = [tensor.op for tensor in op.inputs[:1] if op._definition.signature[0].is_ref]
        if colocated := [*self._blocks.colocated, *variables]:
            groups = {group.decode() for other in colocated for group in other.colocation_groups()}
            op._attrs["_class"] = tuple(sorted(groups))
            op.device = colocated[-1].device or op.device

    # Blocks

    def as_default(self) -> AbstractContextManager[Graph]:
        """Make this the graph that new ops join, in this thread."""
        return defaults.pushed(defaults.stacks.graphs, self)

    @contextmanager
    def name_scope(self, name: str | None) -> Iterator[str]:
        """Prefix the names of new ops. A trailing `/` re-enters a scope, and `None` returns to the top."""
        scope = self._scope_named(name)
        with self._blocks.changed(scope=scope):
            yield scope and scope + "/"

    def _scope_named(self, name: str | bytes | None) -> str:
        """Claim the scope that a block of this name opens."""
        name = name.decode() if isinstance(name, bytes) else name
        if name and not (_INNER_NAME if self._blocks.scope else _OUTER_NAME).fullmatch(name):
            raise ValueError(f"'{name}' is not a valid scope name. Use letters, digits and . _ - / only.")
        return "" if not name else name[:-1] if name.endswith("/") else self.unique_name(name)

    def control_dependencies(self, control_inputs: Iterable[Any] | None) -> AbstractContextManager[None]:
        """Make ops that are created in the block wait for `control_inputs`.

        `None` lifts the outer blocks, and leaves any `cond` or `while_loop`: that is how variables get outside.
        """
        if control_inputs is None:
            return self._blocks.changed(dependencies=(), body=None)
        block = Dependencies(list(dict.fromkeys(map(self._as_operation, control_inputs))), set(), self.version)
        return self._blocks.changed(dependencies=(*self._blocks.dependencies, block))

    def device(self, device_name_or_function: Any) -> AbstractContextManager[None]:
        """Ask for a device for new ops. Inner blocks override the parts that they name; `None` lifts outer ones."""
        choice = device_name_or_function
        if choice is None:
            return self._blocks.changed(devices=())
        choice = DeviceSpec.from_string(choice) if isinstance(choice, str) else choice
        return self._blocks.changed(devices=(*self._blocks.devices, choice))

    def colocate_with(self, op: Any, ignore_existing: bool = False) -> AbstractContextManager[None]:
        """Put new ops on the device of `op`."""
        outer = () if ignore_existing else self._blocks.colocated
        return self._blocks.changed(devices=(), colocated=outer if op is None else (*outer, self._as_operation(op)))

    @contextmanager
    def container(self, container_name: str) -> Iterator[str]:
        """Put new variables, queues and tables in a container. A `shared_name` holds only within one."""
        with self._blocks.changed(container=container_name):
            yield container_name

    def switch_to_thread_local(self) -> None:
        """Give each thread its own blocks, which it has in any case."""

    def gradient_override_map(self, op_type_map: Mapping[str, str]) -> AbstractContextManager[None]:
        """Give new ops of these types the gradient of another type, or one that `tf.RegisterGradient` named."""
        if not (isinstance(op_type_map, Mapping) and all(isinstance(x, str) for x in op_type_map.values())):
            raise TypeError(f"op_type_map must be a dictionary from op types to names, not {op_type_map!r}.")
        return self._blocks.changed(gradient_names={**self._blocks.gradient_names, **op_type_map})

    # Names

    def get_name_scope(self) -> str:
        return self._blocks.scope

    def unique_name(self, name: str, mark_as_used: bool = True) -> str:
        """`name` in the current scope, with a suffix if it is taken. Letter case does not tell names apart."""
        if self._blocks.scope:
            name = f"{self._blocks.scope}/{name}"
        key = name.lower()
        with self._lock:
            uses = number = self._name_counts.get(key, 0)
            while number and f"{key}_{number}" in self._name_counts:
                number += 1
            if mark_as_used:
                self._name_counts[key] = uses + 1
                if number:
                    self._name_counts[f"{key}_{number}"] = 1
        return f"{name}_{number}" if number else name

    def get_operations(self) -> list[Operation]:
        return list(self._operations.values())

    def get_operation_by_name(self, name: str) -> Operation:
        return self.as_graph_element(_text(name), allow_tensor=False)  # type: ignore[return-value]

    def get_tensor_by_name(self, name: str) -> Tensor:
        return self.as_graph_element(_text(name), allow_operation=False)  # type: ignore[return-value]

    def as_graph_element(self, obj: Any, allow_tensor: bool = True, allow_operation: bool = True) -> Tensor | Operation:
        """The tensor or operation of this graph that `obj` is or names."""
        wanted = " or ".join(["Tensor"] * allow_tensor + ["Operation"] * allow_operation)
        if isinstance(obj, str | bytes):
            element = self._look_up(_text(obj))
            if not (allow_tensor if isinstance(element, Tensor) else allow_operation):
                raise ValueError(
                    f"The name {obj!r} is not that of a {wanted}. The op 'add' has the output tensor 'add:0'."
                )
            return element
        kind, obj = type(obj), graph_element(obj)
        if not ((allow_tensor and isinstance(obj, TensorLike)) or (allow_operation and isinstance(obj, Operation))):
            raise TypeError(f"Can not convert a {kind.__name__} into a {wanted}.")
        if obj.graph is not self:
            raise ValueError((obj if isinstance(obj, Operation) else obj.op)._blame(*_FOREIGN))
        return obj  # type: ignore[return-value]

    def _as_operation(self, obj: Any) -> Operation:
        element = self.as_graph_element(obj)
        return element.op if isinstance(element, Tensor) else element

    def _look_up(self, name: str) -> Tensor | Operation:
        op_name, colon, index = name.partition(":")
        if colon and not index.isdecimal():
            raise ValueError(
                f"The name {name!r} is not valid. A tensor's name has the form '<op_name>:<output_index>'."
            )
        if op_name not in self._operations:
            if name in self._stored_names:
                return self._stored_names[name]
            raise KeyError(f"The name {name!r} refers to nothing: the graph has no operation {op_name!r}.")
        op = self._operations[op_name]
        if colon and int(index) >= len(op.outputs):
            raise KeyError(f"The name {name!r} refers to nothing: {op._why_no_more_outputs()}.")
        return op.outputs[int(index)] if colon else op

    def prevent_feeding(self, tensor: Tensor) -> None:
        self._unfeedable.add(tensor)

    def is_feedable(self, tensor: Tensor) -> bool:
        return tensor not in self._unfeedable and tensor.op._body is None

    def prevent_fetching(self, op: Operation) -> None:
        self._unfetchable.add(op)

    def is_fetchable(self, tensor_or_op: Tensor | Operation) -> bool:
        op = self._as_operation(tensor_or_op)
        return op not in self._unfetchable and op._body is None

    # Collections

    @property
    def collections(self) -> list[Any]:
        return list(self._collections)

    def get_all_collection_keys(self) -> list[str]:
        return [key for key in self._collections if isinstance(key, str)]

    def get_collection_ref(self, name: Any) -> list[Any]:
        """The collection's own list, which may be changed in place."""
        return self._collections.setdefault(name, [])

    def get_collection(self, name: Any, scope: str | None = None) -> list[Any]:
        """A copy of the collection; with `scope`, only the items whose names start with that regular expression."""
        items = self._collections.get(name, [])
        if scope is None:
            return list(items)
        return [item for item in items if hasattr(item, "name") and re.match(scope, item.name)]

    def add_to_collection(self, name: Any, value: Any) -> None:
        self._check_open()
        self.get_collection_ref(name).append(value)

    def add_to_collections(self, names: Any, value: Any) -> None:
        for name in [names] if isinstance(names, str) else dict.fromkeys(names):
            self.add_to_collection(name, value)

    def clear_collection(self, name: Any) -> None:
        self._check_open()
        self._collections.pop(name, None)


_FOREIGN = (
    "is not an element of this graph",
    "A session runs the graph that was the default when it was opened, and reset_default_graph() starts another.",
)


def _text(name: Any) -> str:
    if not isinstance(name, str | bytes):
        raise TypeError(f"The names of tensors and operations are strings, not {type(name).__name__}.")
    return name if isinstance(name, str) else name.decode()
