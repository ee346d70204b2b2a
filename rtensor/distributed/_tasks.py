"""Which task each op belongs to."""

from __future__ import annotations

import re

from rtensor._engine.core.device import DeviceSpec
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.operation import Operation
from rtensor._engine.runtime.resources import HANDLE, OPAQUE

#: The process that holds the session. It counts as a task, for the ops that need its files or its objects.
CLIENT = "client"
#: For an op that nothing ties to a task. It runs on the session's default task.
ANYWHERE = ""

#: Effects that a worker can have as well as the client.
_PORTABLE_EFFECTS = frozenset({"Assert", "CheckNumerics", "Print", "PrintV2"})
_GRADIENT_SCOPE = re.compile(r"(.+)_grad(?:_\d+)?/")


def task_named(device: str, default: str = ANYWHERE) -> str:
    """The task in a device string, in the form `/job:worker/task:0`. A bare job means `default`, if that is in it."""
    spec = DeviceSpec.from_string(device)
    if spec.job == "localhost" or (spec.job is None and spec.task is None):
        return ANYWHERE
    if spec.task is None and default.startswith(f"/job:{spec.job}/"):
        return default
    return f"/job:{spec.job or 'worker'}/task:{spec.task or 0}"


def tasks_of(graph: Graph) -> list[str]:
    """Those that the graph's ops ask for, in order of job and number."""
    tasks = set(map(task_named, {op.device for op in graph.get_operations()})) - {ANYWHERE}
    return sorted(tasks, key=lambda task: (task.rpartition(":")[0], int(task.rpartition(":")[2])))


def first_worker(tasks: list[str]) -> str:
    """The default task: the first of the job `worker`, or else of any."""
    return min(tasks, key=lambda task: not task.startswith("/job:worker/"), default="/job:worker/task:0")


def needs_client(op: Operation) -> bool:
    """Whether the op calls a function, uses a queue or an iterator, or touches files."""
    definition = op._definition
    if definition.has_effects and definition.initial_state is None and not op._bodies:
        return op.type not in _PORTABLE_EFFECTS
    return any(x.dtype is HANDLE or x.dtype is OPAQUE for x in (*op.inputs, *op.outputs))


class Homes:
    """The task of each op of a graph. It depends on no run's feeds or fetches, so state stays where it is."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._chosen: dict[str, str] = {}
        self.default = ANYWHERE

    def host(self, home: str) -> str:
        return self.default if home == ANYWHERE else home

    def task_of(self, op: Operation) -> str:
        return self.host(self[op])

    def __getitem__(self, op: Operation) -> str:
        if op.name not in self._chosen:
            for newer in self._graph.get_operations()[len(self._chosen) :]:
                self._chosen[newer.name] = self._choose(newer)
        return self._chosen[op.name]

    def _choose(self, op: Operation) -> str:
        if needs_client(op):
            return CLIENT
        for group in op._attrs.get("_class", ()):
            if (task := self._chosen.get(group.removeprefix("loc:@"), CLIENT)) != CLIENT:
                return task
        if task := task_named(op.device, self.default) or self._of_forward_op(op):
            return task
        sources = {self._chosen[x.op.name] for x in op.inputs if x.op.type not in ("Const", "Placeholder")}
        return sources.pop() if len(sources) == 1 else ANYWHERE

    def _of_forward_op(self, op: Operation) -> str:
        """The gradient of `a/b` is made in a scope that ends with `a/b_grad`, in imported graphs too."""
        name = match[1] if (match := _GRADIENT_SCOPE.match(op.name)) else ""
        while name and name not in self._chosen:
            name = name.partition("/")[2]
        return self._chosen.get(name, ANYWHERE)
