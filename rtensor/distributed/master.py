"""The session as master: it sends each task its stages once, and starts them all for every run."""

from __future__ import annotations

import atexit
import itertools
import threading
import weakref
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import Future
from typing import Any, NoReturn

import numpy as np

from rtensor._engine.core.errors import OpError
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.opdef import REGISTRY
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import seeds
from rtensor._engine.passes.lower import needed_ops
from rtensor._engine.passes.written_paths import check_written_paths
from rtensor._engine.runtime.config import ConfigProto
from rtensor._engine.runtime.feeds import check_shapes, fed_array
from rtensor._engine.runtime.placement import Placer
from rtensor._engine.runtime.planner import SessionState
from rtensor._engine.runtime.resources import Resources
from rtensor.distributed._cluster import Cluster
from rtensor.distributed._cutting import Cut
from rtensor.distributed._exchange import running_on
from rtensor.distributed._parts import Copy, Part, Record, given_name
from rtensor.distributed._tasks import ANYWHERE, CLIENT, Homes, first_worker, tasks_of
from rtensor.distributed.shards import SEEDED_AS, rows_behind


class Master:
    def __init__(
        self, target: Any, graph: Graph, config: ConfigProto, session_state: SessionState, resources: Resources
    ) -> None:
        self.graph, self.session_state, self.resources = graph, session_state, resources
        self.cluster = cluster = Cluster(target, int(config.intra_op_parallelism_threads))
        self.numbers = itertools.count()
        self._homes = Homes(graph)
        self._homes.default = cluster.own_task or ANYWHERE
        self.placer = Placer(config, self._homes.task_of)
        self._loaded: set[Tensor] = set()
        self._unused: list[int] = []
        self._seeds: dict[str, dict[str, int]] = {}
        self._lock = threading.RLock()  # a signal handler may start a new kind of run
        atexit.register(cluster.close)
        # The collector may run on one of the threads that closing waits for.
        self._finalizer = weakref.finalize(self, lambda: threading.Thread(target=_close, args=[cluster]).start())
        self._finalizer.atexit = False

    def step(self, fetches: Sequence[Tensor | Operation], fed: Sequence[Tensor]) -> DistributedStep:
        with self._lock:
            tasks = tasks_of(self.graph)
            self._homes.default = self._homes.default or first_worker(tasks)
            ops = needed_ops(fetches, set(fed))
            check_written_paths(ops, set(fed))  # the stages are copies, which do not know where they came from
            self.placer.place(ops)
            cut = Cut(fetches, set(fed), self._homes)
            self.cluster.expect(len({*tasks, self._homes.default}))
            step = DistributedStep(self, cut, fed)
            weakref.finalize(step, self._unused.append, step.number)
            if unused := [self._unused.pop() for _ in range(len(self._unused))]:
                self.cluster.tell(list(self.cluster.addresses), "forget", unused)
            self._load_shards(cut, fed)
            return step

    def seed(self, records: Iterable[Record]) -> None:
        """Give each unseeded op for a worker two seeds from this process, where R's `set.seed()` decides them."""
        for record in records:
            if record.attrs.get("seed") == record.attrs.get("seed2") == 0:
                name = self.graph.get_operation_by_name(record.name)._attrs.get(SEEDED_AS, record.name)
                if name not in self._seeds:
                    first, second = np.frombuffer(seeds.entropy(16), np.int64).tolist()
                    self._seeds[name] = {"seed": first, "seed2": second}
                record.attrs.update(self._seeds[name])

    def _load_shards(self, cut: Cut, fed: Sequence[Tensor]) -> None:
        new = {x: task for task, given in cut.given.items() for x in given.difference(self._loaded, fed)}
        self.cluster.load([(task, given_name(x), rows) for x, task in new.items() if (rows := rows_behind(x.op))])
        self._loaded.update(new)

    def close(self) -> None:
        if self._finalizer.detach():
            _close(self.cluster)


def _close(cluster: Cluster) -> None:
    atexit.unregister(cluster.close)
    cluster.close()


class DistributedStep:
    """One kind of run. The client's own stages run in the calling thread, where R's functions can be called."""

    def __init__(self, master: Master, cut: Cut, fed: Sequence[Tensor]) -> None:
        self._graph, self._cluster, self._numbers = master.graph, master.cluster, master.numbers
        self.number, self._fed, self._results = next(self._numbers), fed, cut.results
        stages, cluster = cut.by_task(), master.cluster
        self._parts = [Part(stage, master.session_state, cluster.session) for stage in stages.pop(CLIENT, [])]
        records = [record for own in stages.values() for stage in own for record in stage.records.values()]
        self._writes = any(REGISTRY[record.type].writes for record in records if record.type in REGISTRY)
        #: Whether workers wait for the client in mid-run. Its stages may call any function, so no other run waits too.
        self._answers_workers = any(x.sends for x in itertools.dropwhile(lambda part: not part.waits, self._parts))
        master.seed(records)
        self._fed_names = list(map(given_name, fed))
        #: For each worker's task, the feeds that it needs.
        self._feeds = {task: [given_name(x) for x in fed if x in cut.given[task]] for task in stages}
        handles = cut.given[CLIENT].difference(fed)
        self._resources = {given_name(x): master.resources.behind(x.op) for x in handles}
        cluster.attach(stages)
        peers = {task: cluster.addresses[task] for task in stages}
        cluster.wait([cluster.call(x, "install", self.number, stages[x], list(cut.kept[x]), peers) for x in stages])

    def run(self, values: Collection[Any]) -> list[Any]:
        arrays = [fed_array(tensor, value) for tensor, value in zip(self._fed, values, strict=True)]
        check_shapes(self._fed, [array.shape for array in arrays])
        self._cluster.check_health(self._feeds)
        known, run = dict(zip(self._fed_names, arrays, strict=True)) | self._resources, next(self._numbers)
        token = running_on.set(self._cluster)
        try:
            self._go_through(run, known)
        except BaseException as error:
            self._cluster.tell(self._feeds, "abandon", run)
            if isinstance(error, OpError) and isinstance(error.op, str | Copy):
                error.op = self._graph._operations.get(error.op if isinstance(error.op, str) else error.op.name)
            raise
        finally:
            running_on.reset(token)
        for resource in self._resources.values():
            resource.settle()
        return self._hand_over(known)

    def _go_through(self, run: int, known: dict[str, Any]) -> None:
        cluster, arrived = self._cluster, set()
        calls: list[Future[Any]] = []
        deliveries: list[Future[Any]] = []

        def started(posts: Sequence[Future[Any]] = ()) -> list[Future[Any]]:
            """Not before it is necessary, so that no worker does anything once the input has run out."""
            if not calls:
                feeds = {task: (self.number, run, {x: known[x] for x in names}) for task, names in self._feeds.items()}
                calls.append(cluster.start_run(feeds, self._writes, posts if self._answers_workers else ()))
            return [*calls, *deliveries]

        for part in self._parts:
            if origins := [origin for origin in part.waits if origin not in arrived]:
                arrived.update(origins)
                posts = [cluster.call(origin[0], "collect", run, origin) for origin in origins]
                for post in cluster.wait(posts, started(posts)):
                    known |= post
            if part.has_work:
                part.run(known)
            for task, names in part.sends.items():
                deliveries.append(cluster.call(task, "deliver", run, part.key, {name: known[name] for name in names}))
        for results in cluster.wait(started())[0]:
            known |= results

    def _hand_over(self, known: dict[str, Any]) -> list[Any]:
        """As in any run, a result shares memory with no feed and no other result."""
        results, claimed = [], set(self._fed_names)
        for name in self._results:
            value = name and known[name]
            if name and isinstance(value, np.ndarray) and (name in claimed or not value.flags.writeable):
                value = value.copy() if value.ndim else value[()]
            claimed.add(name or "")
            results.append(value)
        return results

    def trace(self, values: Collection[Any], is_trial: bool) -> NoReturn:
        raise NotImplementedError("rtensor cannot trace or explain a run on a cluster. Do so in a local session.")
