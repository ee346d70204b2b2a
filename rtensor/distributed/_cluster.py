"""A session's hold on a Dask cluster: an actor for each task, and calls to them that never outwait a lost worker."""

from __future__ import annotations

import asyncio
import concurrent.futures
import math
import pkgutil
import re
import threading
import time
import uuid
from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from typing import Any

import dask.config
import dask.utils

import distributed
from rtensor._engine.core.errors import FailedPreconditionError, UnavailableError
from rtensor.distributed import _credentials, _fingerprint
from rtensor.distributed._calls import Address
from rtensor.distributed._hosting import LocalCluster
from rtensor.distributed._run_order import RunOrder
from rtensor.distributed._worker import Task, hold_computed
from rtensor.distributed.shards import Rows

_TARGET = re.compile(r"dask://(?:local|(?P<address>[^/]+:\d+)(?P<task>/job:[^/]+/task:\d+)?)")
#: Seconds between looks at the workers' health during a wait.
_PULSE = 0.1


def _patience() -> float:
    return float(dask.utils.parse_timedelta(dask.config.get("distributed.comm.timeouts.connect")))


class _Watch:
    """Finds the workers that have stopped answering. Dask's scheduler gives them five minutes."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._probes: dict[str, Future[None]] = {}
        self.silent: set[str] = set()

    def probe(self, worker: str, delay: float = 10 * _PULSE) -> Future[None]:
        """Ask for a sign of life after `delay`, unless that is in hand already."""
        if worker not in self._probes or self._probes[worker].done():
            loop = self._client.loop.asyncio_loop
            self._probes[worker] = asyncio.run_coroutine_threadsafe(self._ask(worker, delay), loop)
        return self._probes[worker]

    async def _ask(self, worker: str, delay: float) -> None:
        """The wait is counted in pulses, not by the clock, because this process too may be stopped for a while."""
        await asyncio.sleep(delay)
        answer = asyncio.ensure_future(self._client.rpc(worker).ping())
        try:
            for _ in range(math.ceil(_patience() / _PULSE)):
                await asyncio.wait([answer], timeout=_PULSE)
                if answer.done():
                    break
            if not answer.done() or answer.exception():
                self.silent.add(worker)
        finally:
            answer.cancel()

    def close(self) -> None:
        for probe in list(self._probes.values()):
            probe.cancel()


class Cluster:
    def __init__(self, target: Any, threads: int) -> None:
        self.session, self._threads = uuid.uuid4().hex, threads
        self.addresses: dict[str, Address] = {}
        self._actors: dict[str, Any] = {}
        self._stack, self._order, self._attaching = ExitStack(), RunOrder(), threading.RLock()
        self._local: LocalCluster | None = None
        #: For the target of a `tf.train.Server`, its task.
        self.own_task: str | None = None
        self._client = target if isinstance(target, distributed.Client) else self._connect(target)
        self._watch = _Watch(self._client)
        self._stack.callback(self._watch.close)

    def _connect(self, target: Any) -> Any:
        if not isinstance(target, str):
            raise TypeError(f"target must be a string or a Dask Client, not a {type(target).__name__}.")
        if not (match := _TARGET.fullmatch(target)):
            raise ValueError(f'Unknown target {target!r}. Use "", "dask://local" or "dask://HOST:PORT".')
        self.own_task = match["task"]
        if match["address"]:
            security = _credentials.for_servers() if self.own_task else distributed.Security()
            address = f"{_credentials.scheme(security)}://{match['address']}"
        else:
            self._local = LocalCluster()
            self._stack.callback(self._local.close)
            address, security = self._local.address, self._local.security
        try:
            client = distributed.Client(address, security=security, set_as_default=False, direct_to_workers=True)
        except OSError as error:
            self._stack.close()
            hint = "" if self.own_task else " For a tf.train.Server, pass all of server.target."
            message = f"No Dask scheduler answers at {address}: {_credentials.explained(error).rstrip('.')}.{hint}"
            raise UnavailableError(None, None, message) from error
        self._stack.callback(client.close)
        return client

    # Workers

    def expect(self, count: int) -> None:
        """A local cluster starts the workers for this many tasks now, all at once."""
        if self._local:
            self._local.grow(count)

    def attach(self, tasks: Iterable[str]) -> None:
        """Give each of these tasks an actor on a worker of its own, unless it has one."""
        with self._attaching:
            while tasks := [task for task in tasks if task not in self.addresses]:
                workers = self._await_workers(tasks)
                try:
                    self._start_actors(tasks, workers)
                except UnavailableError:
                    time.sleep(10 * _PULSE)  # the scheduler may have listed a worker that had just died
                    if set(workers.values()) <= set(self._workers().values()):
                        raise

    def _start_actors(self, tasks: Sequence[str], workers: dict[str, str]) -> None:
        addresses = [Address(task, workers[task], f"rtensor-{uuid.uuid4().hex}") for task in tasks]
        concurrent.futures.wait([self._watch.probe(worker, delay=0) for worker in workers.values()])
        self._require_present(addresses)
        self._check_versions(list(workers.values()))
        actors = [
            self._client.submit(Task, self.session, self._threads, actor=True, key=key, workers=[worker])
            for _, worker, key in addresses
        ]
        self._finish(actors, addresses)
        self._actors.update(zip(tasks, actors, strict=True))
        self.addresses.update(zip(tasks, addresses, strict=True))

    def _workers(self) -> dict[str, str]:
        """The address of each worker by its name."""
        if self._client.status == "running":
            with suppress(OSError):
                found = self._client.sync(self._client.scheduler.identity, n_workers=-1)["workers"]
                return {str(found[address]["name"]): address for address in sorted(found.keys() - self._watch.silent)}
        raise UnavailableError(None, None, "The connection to the Dask scheduler is lost.")

    def _await_workers(self, tasks: Sequence[str]) -> dict[str, str]:
        """A worker that is named after a task serves that one. The other tasks take the other workers."""
        deadline, taken = time.monotonic() + _patience(), {address.worker for address in self.addresses.values()}
        while True:
            workers = self._workers()
            spare = [worker for name, worker in workers.items() if worker not in taken and not name.startswith("/job:")]
            chosen = {task: workers[task] for task in tasks if task in workers}
            chosen |= zip([task for task in tasks if task not in chosen], spare, strict=False)
            if len(chosen) == len(tasks):
                return chosen
            if time.monotonic() > deadline:
                missing = ", ".join(task for task in tasks if task not in chosen)
                message = f"No worker came for {missing} in {_patience():g} s. Each task needs one of its own"
                raise UnavailableError(None, None, f"{message}, and the cluster has {len(workers)}.")
            time.sleep(_PULSE)

    def _check_versions(self, workers: list[str]) -> None:
        name = f"{_fingerprint.__name__}:FINGERPRINT"  # asked for through Python's own library, which any worker has
        for worker, found in self._client.run(pkgutil.resolve_name, name, workers=workers, on_error="return").items():
            if isinstance(found, OSError):
                raise UnavailableError(None, None, f"The worker at {worker} does not answer: {found}")
            if found != _fingerprint.FINGERPRINT:
                theirs = f"cannot load it ({found})" if isinstance(found, Exception) else f"has {found}"
                message = f"This process has version {_fingerprint.FINGERPRINT} of rtensor, but the worker at {worker}"
                raise FailedPreconditionError(None, None, f"{message} {theirs}. Install the same one everywhere.")

    def _require_present(self, addresses: Sequence[Address]) -> None:
        present = self._workers().values()
        if lost := [address for address in addresses if address.worker not in present]:
            raise lost[0].lost()

    def _finish(self, futures: Sequence[Any], addresses: Sequence[Address]) -> None:
        """Wait for Dask tasks that are tied to these workers. Dask would wait for a lost worker to come back."""
        start = time.monotonic()
        while not all(future.done() for future in futures):
            time.sleep(min(1.0, (time.monotonic() - start + _PULSE) / 10))
            self._require_present(addresses)
        for future in futures:
            if future.status != "finished":
                future.result()

    def load(self, shards: Sequence[tuple[str, str, Rows]]) -> None:
        """Have tasks keep these rows under these names. A Dask array's are computed where they are to stay."""
        futures, addresses = [], []
        for task, name, rows in shards:
            address = self.addresses[task]
            if not dask.is_dask_collection(rows.values):
                self.wait([self.call(task, "hold", name, rows.as_array())])
                continue
            computed = self._client.compute(rows.values, workers=[address.worker])
            arguments = (address, name, computed, rows.dtype)
            futures.append(self._client.submit(hold_computed, *arguments, workers=[address.worker], pure=False))
            addresses.append(address)
        self._finish(futures, addresses)

    # Calls

    def call(self, task: str, method: str, *arguments: Any) -> Future[Any]:
        return self.call_at(self.addresses[task], method, *arguments)

    def call_at(self, address: Address, method: str, *arguments: Any) -> Future[Any]:
        coroutine = address.call(self._client.rpc, method, *arguments)
        return asyncio.run_coroutine_threadsafe(coroutine, self._client.loop.asyncio_loop)

    def start_run(
        self, arguments: Mapping[str, Sequence[Any]], writes: bool, until: Sequence[Future[Any]]
    ) -> Future[Any]:
        """Call `run` on these tasks, in the order that `RunOrder` keeps. The result lists theirs."""

        def start() -> Any:
            return asyncio.gather(*(self.addresses[x].call(self._client.rpc, "run", *arguments[x]) for x in arguments))

        coroutine = self._order.in_turn(start, writes, until)
        return asyncio.run_coroutine_threadsafe(coroutine, self._client.loop.asyncio_loop)

    def _is_alive(self, task: str) -> bool:
        is_listed = self._actors[task].status == "finished" and self._client.status == "running"
        return is_listed and self.addresses[task].worker not in self._watch.silent

    def check_health(self, tasks: Iterable[str]) -> None:
        for task in tasks:
            if not self._is_alive(task):
                raise self.addresses[task].lost()

    def watch_over_workers(self) -> None:
        """To be called again and again during a wait. It raises once a worker is lost or silent."""
        self.check_health(list(self.addresses))
        for address in list(self.addresses.values()):
            self._watch.probe(address.worker)

    def wait(self, calls: Collection[Future[Any]], others: Collection[Future[Any]] = ()) -> list[Any]:
        """The results of `calls`. A failure among `others` ends the wait too."""
        pending = {*calls, *others}
        try:
            while not pending.isdisjoint(calls):
                until = concurrent.futures.FIRST_COMPLETED if others else concurrent.futures.FIRST_EXCEPTION
                done, pending = concurrent.futures.wait(pending, _PULSE, until)
                for call in done:
                    call.result()
                if not done:
                    self.watch_over_workers()
        except BaseException:
            for call in pending:
                call.cancel()
            raise
        return [call.result() for call in calls]

    def tell(self, tasks: Iterable[str], method: str, *arguments: Any) -> None:
        """Call a method that tidies up, on those of the workers that are left."""
        calls = {task: self.call(task, method, *arguments) for task in tasks if self._is_alive(task)}
        for task, call in calls.items():
            while not call.done() and self._is_alive(task):
                if concurrent.futures.wait([call], _PULSE).not_done:
                    self._watch.probe(self.addresses[task].worker)
            call.cancel()

    def close(self) -> None:
        with self._stack:
            if not self._local:
                self.tell(self.addresses, "close")
            for actor in self._actors.values():
                actor.release()
