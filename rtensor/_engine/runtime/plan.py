"""A plan graph as one straight-line Python function, and the way back from a failing line to the user's op."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from rtensor._engine.backend import cpu, cuda
from rtensor._engine.core import dtypes, errors
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.inference import check_arrays
from rtensor._engine.ops import seeds
from rtensor._engine.passes.graph import Node, PlanGraph, Read, Value
from rtensor._engine.passes.unset import uninitialized
from rtensor._engine.runtime.store import Store
from rtensor._engine.runtime.transactions import Access, Overtaken, transactional


class StalePlan(Exception):
    """A variable has another shape than the plan assumes. Nothing has run yet."""


class Plan:
    """`run(feeds)` gives the list of results. It is one transaction, so a run that fails changes no variable.

    The plan of a body has no store. It runs inside another plan, and hands on its results as they are. A plan that
    reads from a snapshot takes that before the feeds. The feeds in `owned` are arrays that nobody else has.
    """

    def __init__(self, graph: PlanGraph, store: Store | None, owned: Collection[Value] = ()) -> None:
        script = _Script(graph, store, owned)
        exec(compile("\n".join(script.lines), "<rtensor plan>", "exec"), script.names)
        function = script.names.pop("run")
        self._code = function.__code__
        self._causes = script.causes
        self.access, self.takes_snapshot = script.access, script.takes_snapshot
        self.gives_new_arrays = [value in script.unclaimed for value in graph.results]
        if store is not None and any(node.type != "Fused" for node in graph.nodes):
            function = cpu.quietly(function)
        self.run: Callable[[Sequence[Any]], list[Any]]
        self.run = transactional(self.access, function) if self.access else function

    def run_explained(self, *feeds: Any) -> list[Any]:
        """`run`, which raises what `explain` makes of an error."""
        try:
            return self.run(feeds)
        except Exception as error:
            explained = self.explain(error)
            raise explained from explained.__cause__

    def explain(self, error: Exception) -> Exception:
        """The error to show for one that came out of `run`."""
        trace = error.__traceback__
        while trace is not None and trace.tb_frame.f_code is not self._code:
            trace = trace.tb_next
        cause = None if trace is None else self._causes.get(trace.tb_lineno)
        if trace is None or cause is None or isinstance(error, errors.OpError):
            return errors.out_of_memory(error) if isinstance(error, MemoryError) else error
        if isinstance(cause, Read):
            return uninitialized(cause.variable)
        node, arguments = cause
        if isinstance(error, MemoryError):
            error = Refusal(f"ran out of memory. {error}", kind=errors.ResourceExhaustedError)
        elif isinstance(error, cuda.Failure):
            error = Refusal("cannot use the GPU", str(error), errors.InternalError)
        elif not isinstance(error, Refusal):
            scope = trace.tb_frame.f_globals | dict(trace.tb_frame.f_locals)
            error = _diagnosis(node, [scope[name] for name in arguments]) or Refusal(f"failed: {error}")
        explained: Exception = error.kind(None, node.op, node.op._blame(error.complaint, error.hint))
        explained.__cause__ = error.__cause__
        return explained


def _check_for(node: Node) -> Callable[..., None]:
    """A function that refuses the input arrays which the node's kernel must not be given."""
    return functools.partial(check_arrays, node.definition, node.settings, [value.dtype for value in node.outputs])


def _diagnosis(node: Node, arrays: Sequence[Any]) -> Refusal | None:
    """What the shape rule says of these inputs: it words things better than NumPy."""
    try:
        _check_for(node)(*arrays)
    except Refusal as refusal:
        return refusal
    return None


def _as_text(result: Any) -> Any:
    """NumPy gives one string as bare `bytes`, which has no shape."""
    return np.array(result, object) if isinstance(result, bytes) else result


def _scalar_or_array(array: Any) -> Any:
    return array if array.ndim else array[()]


def _access_of(graph: PlanGraph, store: Store) -> Access | None:
    reads = [read for read in graph.reads if not read.from_snapshot]
    in_place = (read.variable for read in reads if graph.writes.get(read.variable) is read.value)
    writes = frozenset(graph.writes)
    used = writes | {read.variable for read in reads}
    return Access(store, used, writes, frozenset(in_place)) if used else None


class _Script:
    """The source of a plan. Everything from the graph reaches it through `names`, never as text."""

    def __init__(self, graph: PlanGraph, store: Store | None, owned: Collection[Value]) -> None:
        self.names: dict[str, Any] = {
            "xp": cpu.xp,
            "stored": store and store.values,
            "Overtaken": Overtaken,
            "StalePlan": StalePlan,
            "as_text": _as_text,
            "own": np.asarray,
            "copy": np.array,
            "unwrap": _scalar_or_array,
        }
        #: For each line that can fail: the read, or the node and the names of its arguments.
        self.causes: dict[int, Read | tuple[Node, list[str]]] = {}
        self._local = {value: f"v{index}" for index, value in enumerate(graph.feeds)}
        self._spare: list[str] = []
        self._count = len(graph.feeds)
        #: The new arrays that have not been given to the store or the caller yet.
        self.unclaimed = set(owned)
        self.access = None if store is None else _access_of(graph, store)
        self._in_place = self.access.overwrites if self.access else frozenset()
        self.takes_snapshot = any(read.from_snapshot for read in graph.reads)
        feeds = ["snapshot"] if self.takes_snapshot else []
        self.lines = ["def run(transaction, feeds):" if self.access else "def run(feeds):"]
        self._write(f"[{', '.join([*feeds, *self._local.values()])}] = feeds")

        for read in graph.reads:
            self._read(read)
        if self.access:
            self._write("if transaction.snapshot is not None: raise Overtaken")
        last_reader: dict[Value, Node | None] = {value: node for node in graph.nodes for value in node.inputs}
        last_reader |= dict.fromkeys(filter(None, [*graph.results, *graph.writes.values(), *graph.patches]))
        for node in graph.nodes:
            if node is graph.committer:
                self._commit_in(node, graph)
            else:
                self._call(node)
            self._release([value for value in node.inputs + node.outputs if last_reader.get(value, node) is node])
        if store is None:
            self._write(f"return [{', '.join(self._name(value) if value else 'None' for value in graph.results)}]")
        else:
            self._finish(graph)

    def _commit_in(self, node: Node, graph: PlanGraph) -> None:
        self._stage(graph)
        self._call(node, "transaction")
        self.unclaimed.difference_update(graph.writes.values())

    def _finish(self, graph: PlanGraph) -> None:
        """Copying a result can fail, so it comes before the commit, unless the result is changed in place."""
        commit = "transaction.commit()" if graph.writes and not graph.committer else ""
        if commit:
            self._stage(graph)
        results = f"results = [{', '.join(map(self._result, graph.results))}]"
        for line in (commit, results) if self._in_place else (results, commit):
            self._write(line)
        self._write("return results")

    def _stage(self, graph: PlanGraph) -> None:
        """Hand the transaction all the writes but those that a compiled group makes itself."""
        left = set(graph.committer.outputs if graph.committer else ())
        items = [
            f"{self._bind(variable)}: {self._claim(value)}"
            for variable, value in graph.writes.items()
            if variable not in self._in_place and value not in left
        ]
        if graph.patches:
            self._write(f"transaction.stage({', '.join(map(self._name, graph.patches))})")
        if items:
            self._write(f"transaction.assign({{{', '.join(items)}}})")

    def _write(self, line: str, cause: Read | tuple[Node, list[str]] | None = None) -> None:
        self.lines.append(f"    {line}")
        if cause is not None:
            self.causes[len(self.lines)] = cause

    def _bind(self, item: Any) -> str:
        name = f"g{len(self.names)}"
        self.names[name] = item
        return name

    def _name(self, value: Value) -> str:
        array = value.static.value
        if array is None:
            return self._local[value]
        return self._bind(array if array.ndim or array.dtype.hasobject else array[()])  # scalars compute faster

    def _define(self, value: Value) -> str:
        if not self._spare:
            self._spare.append(f"v{self._count}")
            self._count += 1
        self._local[value] = self._spare.pop()
        return self._local[value]

    def _release(self, values: Sequence[Value]) -> None:
        """Free arrays as soon as they are dead, so that the next one can reuse memory that is still in cache."""
        names = [self._local.pop(value) for value in values if value in self._local]
        if names:
            self._write(f"del {', '.join(names)}")
            self._spare += names

    def _read(self, read: Read) -> None:
        name, key = self._define(read.value), self._bind(read.variable)
        values = "snapshot" if read.from_snapshot else "stored"
        if read.fallback is seeds.UNSEEDED:
            start = self._bind(functools.partial(seeds.started, seeds.UNSEEDED))
            self._write(f"{name} = {values}[{key}] if {key} in {values} else {start}()")
        elif read.fallback is not None:
            self._write(f"{name} = {values}.get({key}, {self._bind(read.fallback)})")
        else:
            self._write(f"{name} = {values}[{key}]", read)
        self._write(f"if {name}.shape != {self._bind(read.value.dims)}: raise StalePlan")

    def _call(self, node: Node, *context: str) -> None:
        definition, arguments = node.definition, [self._name(value) for value in node.inputs]
        kernel: Any = definition.kernel
        function = self._bind(functools.partial(kernel, **node.settings) if node.settings else kernel)
        if not node.is_checked and not definition.self_checking:
            self._write(f"{self._bind(_check_for(node))}({', '.join(arguments)})", (node, arguments))
        targets = ", ".join(map(self._define, node.outputs))
        assignment = "" if not targets else f"[{targets}] = " if definition.returns_list else f"{targets} = "
        self._write(f"{assignment}{function}({', '.join(['xp', *context, *arguments])})", (node, arguments))
        for value in node.outputs:
            if value.dtype is dtypes.string:
                self._write(f"{self._local[value]} = as_text({self._local[value]})")
        if node.type == "Assign" and node.inputs[1] in self.unclaimed:  # it hands on the very array
            self.unclaimed.remove(node.inputs[1])
            self.unclaimed.add(node.outputs[0])
        if definition.allocates:
            self.unclaimed.update(value for value in node.outputs if not value.is_constant)

    def _claim(self, value: Value) -> str:
        """An array for the store or the caller to keep: a new one as it is, the first time; anything else copied."""
        if value.device:
            return self._name(value)  # `assign_devices` has seen to it
        is_new = value in self.unclaimed
        self.unclaimed.discard(value)
        return f"{'own' if is_new else 'copy'}({self._name(value)}, {self._bind(value.dtype._numpy)}, order='C')"

    def _result(self, value: Value | None) -> str:
        if value is None:
            return "None"
        if value.dtype is dtypes.variant:  # only a partial run fetches a list, and it makes its own copy
            return self._name(value)
        if value.device:
            return self._claim(value)
        if value.dims == ():
            return f"{self._name(value)}[()]"
        return self._claim(value) if value.dims else f"unwrap({self._claim(value)})"
