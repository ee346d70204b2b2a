"""A plan graph as one straight-line Python function, and the way back from a failing line to the user's op."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rtensor.backend import cpu, cuda
from rtensor.core import dtypes, errors
from rtensor.core.errors import Refusal
from rtensor.core.inference import check_arrays
from rtensor.ops import seeds
from rtensor.passes.graph import Node, PlanGraph, Read, Value
from rtensor.passes.unset import uninitialized
from rtensor.runtime.store import Store


class StalePlan(Exception):
    """A variable has another shape than the plan assumes. Nothing has run yet."""


class Plan:
    """`run(*feeds)` gives the list of results. It stores the variables last, so a run that fails changes none.

    The plan of a body has no store. It runs inside another plan, and hands on its results as they are.
    """

    def __init__(self, graph: PlanGraph, store: Store | None) -> None:
        script = _Script(graph, store)
        exec(compile("\n".join(script.lines), "<rtensor plan>", "exec"), script.names)
        function = script.names.pop("run")
        self._code = function.__code__
        self._causes = script.causes
        uses_numpy = store is not None and any(node.type != "Fused" for node in graph.nodes)
        self.run: Callable[..., list[Any]] = cpu.quietly(function) if uses_numpy else function

    def run_explained(self, *feeds: Any) -> list[Any]:
        """`run`, which raises what `explain` makes of an error."""
        try:
            return self.run(*feeds)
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
            return error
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


class _Script:
    """The source of a plan. Everything from the graph reaches it through `names`, never as text."""

    def __init__(self, graph: PlanGraph, store: Store | None) -> None:
        self.names: dict[str, Any] = {
            "xp": cpu.xp,
            "stored": store and store.values,
            "lock": store and store.lock,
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
        self._unclaimed: set[Value] = set()
        self.lines = [f"def run({', '.join(self._local.values())}):"]
        self._indent = "    "
        if graph.writes:
            self._write("with lock:")
            self._indent *= 2
        for read in graph.reads:
            self._read(read)
        last_reader: dict[Value, Node | None] = {value: node for node in graph.nodes for value in node.inputs}
        last_reader |= dict.fromkeys(value for value in [*graph.results, *graph.writes.values()] if value)
        for node in graph.nodes:
            self._call(node)
            self._release([value for value in node.inputs + node.outputs if last_reader.get(value, node) is node])
        if store is None:
            self._write(f"return [{', '.join(self._name(value) if value else 'None' for value in graph.results)}]")
        else:
            self._hand_over(graph)

    def _hand_over(self, graph: PlanGraph) -> None:
        before = {read.variable: read.value for read in graph.reads}  # an update in place leaves the same array
        replaced = {variable: value for variable, value in graph.writes.items() if value is not before.get(variable)}
        updates = {self._bind(variable): self._claim(value) for variable, value in replaced.items()}
        self._write(f"results = [{', '.join(map(self._result, graph.results))}]")
        if updates:
            self._write(f"{', '.join(f'stored[{key}]' for key in updates)} = {', '.join(updates.values())}")
        self._write("return results")

    def _write(self, line: str, cause: Read | tuple[Node, list[str]] | None = None) -> None:
        self.lines.append(self._indent + line)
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
        if read.fallback is seeds.UNSEEDED:
            start = self._bind(functools.partial(seeds.started, seeds.UNSEEDED))
            self._write(f"{name} = stored[{key}] if {key} in stored else {start}()")
        elif read.fallback is not None:
            self._write(f"{name} = stored.get({key}, {self._bind(read.fallback)})")
        else:
            self._write(f"{name} = stored[{key}]", read)
        self._write(f"if {name}.shape != {self._bind(read.value.dims)}: raise StalePlan")

    def _call(self, node: Node) -> None:
        definition, arguments = node.definition, [self._name(value) for value in node.inputs]
        kernel: Any = definition.kernel
        function = self._bind(functools.partial(kernel, **node.settings) if node.settings else kernel)
        if not node.is_checked and not definition.self_checking:
            self._write(f"{self._bind(_check_for(node))}({', '.join(arguments)})", (node, arguments))
        targets = ", ".join(map(self._define, node.outputs))
        assignment = "" if not targets else f"[{targets}] = " if definition.returns_list else f"{targets} = "
        self._write(f"{assignment}{function}({', '.join(['xp', *arguments])})", (node, arguments))
        for value in node.outputs:
            if value.dtype is dtypes.string:
                self._write(f"{self._local[value]} = as_text({self._local[value]})")
        if node.type == "Assign" and node.inputs[1] in self._unclaimed:  # it hands on the very array
            self._unclaimed.remove(node.inputs[1])
            self._unclaimed.add(node.outputs[0])
        if definition.allocates:
            self._unclaimed.update(value for value in node.outputs if not value.is_constant)

    def _claim(self, value: Value) -> str:
        """An array for the store or the caller to keep: a new one as it is, the first time; anything else copied."""
        if value.device:
            return self._name(value)  # `assign_devices` has seen to it
        is_new = value in self._unclaimed
        self._unclaimed.discard(value)
        return f"{'own' if is_new else 'copy'}({self._name(value)}, {self._bind(value.dtype._numpy)}, order='C')"

    def _result(self, value: Value | None) -> str:
        if value is None:
            return "None"
        if value.device:
            return self._claim(value)
        if value.dims == ():
            return f"{self._name(value)}[()]"
        return self._claim(value) if value.dims else f"unwrap({self._claim(value)})"
