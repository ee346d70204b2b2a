"""`tf.contrib.graph_editor`: walking a graph, copying a part of it, and rewiring the copy."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from rtensor._engine.core import nest
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor, graph_element
from rtensor._engine.ops.build import copy_op, rebuild

__all__ = [
    "add_control_inputs",
    "copy_with_input_replacements",
    "filter_ops",
    "filter_ops_from_regex",
    "filter_ts",
    "filter_ts_from_regex",
    "get_backward_walk_ops",
    "get_consuming_ops",
    "get_forward_walk_ops",
    "get_generating_ops",
    "get_tensors",
    "get_walks_intersection_ops",
    "graph_replace",
    "reroute_ts",
    "select_ops",
    "sgv",
]


def _listed(items: Any) -> list[Any]:
    """One op or tensor, several, a view, or all the ops of a graph."""
    if isinstance(items, Graph | _View):
        return items.get_operations() if isinstance(items, Graph) else list(items.ops)
    items = graph_element(items)
    return [items] if isinstance(items, Operation | Tensor) else list(map(graph_element, items))


def _unique(items: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(items))


# Selecting


def get_generating_ops(ts: Any) -> list[Operation]:
    """The op of each tensor."""
    return [tensor.op for tensor in _listed(ts)]


def get_consuming_ops(ts: Any) -> list[Operation]:
    """The ops that read any of these tensors."""
    return _unique(op for tensor in _listed(ts) for op in tensor.consumers())


def get_tensors(graph: Graph) -> list[Tensor]:
    """The outputs of all its ops."""
    return [tensor for op in graph.get_operations() for tensor in op.outputs]


def _chosen(items: list[Any], test: Any) -> list[Any]:
    return items if test is True else list(filter(test, items))


def filter_ops(ops: Any, positive_filter: Any) -> list[Operation]:
    """The ops for which a function holds; all, for `True`."""
    return _chosen(_listed(ops), positive_filter)


def filter_ts(ops: Any, positive_filter: Any) -> list[Tensor]:
    """The inputs and outputs of the ops for which a function holds; all, for `True`."""
    return _chosen(_unique(x for op in _listed(ops) for x in (*op.inputs, *op.outputs)), positive_filter)


def filter_ops_from_regex(ops: Any, regex: Any) -> list[Operation]:
    """The ops in whose names the pattern is found."""
    return filter_ops(ops, lambda op: re.search(regex, op.name))


def filter_ts_from_regex(ops: Any, regex: Any) -> list[Tensor]:
    """The inputs and outputs of the ops in whose names the pattern is found."""
    return filter_ts(ops, lambda tensor: re.search(regex, tensor.name))


def select_ops(*args: Any, graph: Graph | None = None, positive_filter: Any = None) -> list[Operation]:
    """The ops that are given, and those of `graph` that a pattern finds."""
    found: list[Any] = []
    for item in args:
        is_pattern = isinstance(item, str | re.Pattern)
        if is_pattern and graph is None:
            raise ValueError(f"Selecting by the pattern {item!r} needs graph=.")
        found += filter_ops_from_regex(graph, item) if is_pattern else _listed(item)
    return _chosen(_unique(op for op in found if isinstance(op, Operation)), positive_filter or True)


def _walk(
    seeds: list[Operation], inclusive: bool, within: Any, test: Any, step: Callable[[Operation], list[Operation]]
) -> list[Operation]:
    allowed = None if within is None else set(_listed(within))
    found = _unique(op for op in seeds if allowed is None or op in allowed)
    seen, seed_count = set(found), len(found)
    for op in found:
        for other in step(op):
            if other not in seen and (allowed is None or other in allowed) and (test is None or test(other)):
                seen.add(other)
                found.append(other)
    return found if inclusive else found[seed_count:]


def get_forward_walk_ops(
    seed_ops: Any,
    inclusive: bool = True,
    within_ops: Any = None,
    within_ops_fn: Any = None,
    stop_at_ts: Any = (),
    control_outputs: Any = None,
) -> list[Operation]:
    """The ops that depend on these ops or tensors, other than through `stop_at_ts`."""
    reject_unsupported("get_forward_walk_ops", control_outputs=control_outputs)
    stops = set(_listed(stop_at_ts))

    def readers(op: Operation) -> list[Operation]:
        return get_consuming_ops(x for x in op.outputs if x not in stops)

    seeds = [op for x in _listed(seed_ops) for op in (x.consumers() if isinstance(x, Tensor) else [x])]
    return _walk(seeds, inclusive, within_ops, within_ops_fn, readers)


def get_backward_walk_ops(
    seed_ops: Any,
    inclusive: bool = True,
    within_ops: Any = None,
    within_ops_fn: Any = None,
    stop_at_ts: Any = (),
    control_inputs: bool = False,
) -> list[Operation]:
    """The ops that these ops or tensors depend on, other than through `stop_at_ts`."""
    stops = set(_listed(stop_at_ts))

    def sources(op: Operation) -> list[Operation]:
        return [x.op for x in op.inputs if x not in stops] + op.control_inputs * control_inputs

    seeds = [x.op if isinstance(x, Tensor) else x for x in _listed(seed_ops)]
    return _walk(seeds, inclusive, within_ops, within_ops_fn, sources)


def get_walks_intersection_ops(
    forward_seed_ops: Any,
    backward_seed_ops: Any,
    forward_inclusive: bool = True,
    backward_inclusive: bool = True,
    within_ops: Any = None,
    within_ops_fn: Any = None,
    control_inputs: bool = False,
    control_outputs: Any = None,
    control_ios: Any = None,
) -> list[Operation]:
    """The ops on the paths from the first to the second."""
    reject_unsupported("get_walks_intersection_ops", control_ios=control_ios)
    before = set(
        get_backward_walk_ops(backward_seed_ops, backward_inclusive, within_ops, within_ops_fn, (), control_inputs)
    )
    after = get_forward_walk_ops(forward_seed_ops, forward_inclusive, within_ops, within_ops_fn, (), control_outputs)
    return [op for op in after if op in before]


# Copying


class _View:
    """Some ops, with the tensors that enter and leave them."""

    def __init__(self, ops: list[Operation]) -> None:
        self.ops, members = ops, set(ops)
        self.inputs = _unique(x for op in ops for x in op.inputs if x.op not in members)
        self.outputs = [x for op in ops for x in op.outputs]


def sgv(*args: Any, graph: Graph | None = None) -> _View:
    """A view of the ops that `select_ops` gives."""
    return _View(select_ops(*args, graph=graph))


class _Copies:
    def __init__(self) -> None:
        self._transformed_ops: dict[Operation, Operation] = {}
        self._transformed_ts: dict[Tensor, Tensor] = {}

    def transformed(self, original: Any, missing_fn: Callable[[Any], Any] | None = None) -> Any:
        """The copy of each op or tensor in a structure. For one without, what `missing_fn` gives."""

        def copy_of(item: Any) -> Any:
            copies: Mapping[Any, Any] = self._transformed_ops if isinstance(item, Operation) else self._transformed_ts
            return copies.get(item) if item in copies or missing_fn is None else missing_fn(item)

        return nest.map_structure(copy_of, original)


def _require_alike(new: Tensor, old: Tensor) -> None:
    if new.dtype.base_dtype != old.dtype.base_dtype:
        raise ValueError(f"{new!r} cannot take the place of {old!r}: their dtypes differ.")


def _copied(op: Operation, inputs: list[Tensor]) -> Operation:
    if op._bodies or op._body or op in op.graph._variables:
        raise NotImplementedError(op._blame("cannot be copied: rtensor copies neither control flow nor variables"))
    keeps_shapes = all(new.shape == old.shape for new, old in zip(inputs, op.inputs, strict=True))
    with op.graph.device(op.device):
        return copy_op(op, inputs) if keeps_shapes else rebuild(op, inputs)


def copy_with_input_replacements(
    sgv: Any,
    replacement_ts: Mapping[Any, Any],
    dst_graph: Graph | None = None,
    dst_scope: str = "",
    src_scope: str = "",
    reuse_dst_scope: bool = False,
) -> tuple[_View, _Copies]:
    """Copies of some ops in their own graph, which read other tensors where `replacement_ts` says so."""
    reject_unsupported("copy_with_input_replacements", src_scope=src_scope or None)
    ops, copies = _listed(sgv), _Copies()
    tensors = {graph_element(old): graph_element(new) for old, new in replacement_ts.items()}
    for old, new in tensors.items():
        _require_alike(new, old)
    if ops and dst_scope and not reuse_dst_scope:
        with ops[0].graph.name_scope(None):
            dst_scope = ops[0].graph.unique_name(dst_scope.rstrip("/"))
    for op in sorted(ops, key=lambda op: op._id):
        if dst_graph not in (None, op.graph):
            raise NotImplementedError("rtensor copies ops only within their graph. Use tf.import_graph_def.")
        awaited = [copies._transformed_ops.get(other, other) for other in op.control_inputs]
        scope = "".join(f"{part}/" for part in (dst_scope.rstrip("/"), op.name.rpartition("/")[0]) if part)
        with op.graph.as_default(), op.graph.name_scope(scope), op.graph.control_dependencies(awaited):
            copy = _copied(op, [tensors.get(x, copies._transformed_ts.get(x, x)) for x in op.inputs])
        copies._transformed_ops[op] = copy
        copies._transformed_ts.update(zip(op.outputs, copy.outputs, strict=True))
    return _View(copies.transformed(ops)), copies


def graph_replace(
    target_ts: Any,
    replacement_ts: Mapping[Any, Any],
    dst_scope: str = "",
    src_scope: str = "",
    reuse_dst_scope: bool = False,
) -> Any:
    """The targets, computed anew with other tensors in place of some that they depend on."""
    ops = get_walks_intersection_ops(list(replacement_ts), nest.flatten(target_ts))
    if not ops:
        raise ValueError("No target depends on a tensor that is replaced.")
    _, copies = copy_with_input_replacements(ops, replacement_ts, None, dst_scope, src_scope, reuse_dst_scope)
    return copies.transformed(target_ts, lambda x: x)


# Rewiring


def _require_earlier(source: Operation, op: Operation) -> None:
    """The order in which ops were made must stay one in which they can run."""
    if source.graph is not op.graph or source._id >= op._id or source._body or op._body or op._bodies:
        complaint = f"cannot be made to depend on '{source.name}'"
        hint = "That must be an earlier op of the graph, and neither may be control flow. Try graph_replace."
        raise NotImplementedError(op._blame(complaint, hint))


def reroute_ts(ts0: Any, ts1: Any, can_modify: Any = None, cannot_modify: Any = None) -> int:
    """Make the readers of each of `ts1` read its partner in `ts0`, before a session runs them. Gives how many do."""
    allowed = None if can_modify is None else set(_listed(can_modify))
    barred, changes = set(_listed(cannot_modify or ())), []
    for new, old in zip(_listed(ts0), _listed(ts1), strict=True):
        _require_alike(new, old)
        new.shape.assert_is_compatible_with(old.shape)
        if old._static.value is not None or old._static.partial is not None:
            raise NotImplementedError(f"Later ops may have been built on the value of {old!r}. Use graph_replace.")
        for op in get_consuming_ops(old) if new is not old else ():
            if op not in barred and (allowed is None or op in allowed):
                _require_earlier(new.op, op)
                changes += [(op, index, new) for index, x in enumerate(op.inputs) if x is old]
    for op, index, new in changes:
        op.inputs[index]._consumers.remove(op)
        op.inputs = (*op.inputs[:index], new, *op.inputs[index + 1 :])
        new._consumers.append(op)
    return len(changes)


def add_control_inputs(op: Operation, cops: Any) -> None:
    """Make an op wait for earlier ones, before a session runs it."""
    for other in (awaited := _listed(cops)):
        if other in op.control_inputs:
            raise ValueError(f"'{op.name}' waits for '{other.name}' already.")
        _require_earlier(other, op)
    op.control_inputs += awaited


declare_names(__name__)
