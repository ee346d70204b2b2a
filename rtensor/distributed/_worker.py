"""The actor that a session keeps on a Dask worker for one task.

Its methods are coroutines, so waiting for another task's tensors occupies no thread.
"""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np

from distributed import get_worker
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.errors import UnavailableError
from rtensor._engine.core.values import cast_array
from rtensor._engine.runtime.planner import SessionState
from rtensor.distributed._calls import Address, accept_calls
from rtensor.distributed._parts import Part, Stage, StageKey
from rtensor.distributed._rounds import Deposits, Gradients, Rounds, added
from rtensor.distributed._tasks import CLIENT
from rtensor.distributed._tree import children

#: The extension under which a `tf.train.Server` keeps the state that its sessions share.
SHARED = "rtensor"
_ROUNDS = "rtensor rounds"
#: The bytes from which a message is bound by the link's rate, and not by its delay.
_LARGE = 2**18


class _Program(NamedTuple):
    parts: list[Part]
    results: Sequence[str]
    peers: Mapping[str, Address]


class Task:
    def __init__(self, session: str, threads: int) -> None:
        accept_calls(worker := get_worker())
        self._session, self._pool = session, worker.rpc
        self._state: SessionState = worker.extensions.get(SHARED) or SessionState(threads or worker.state.nthreads)
        self._programs: dict[int, _Program] = {}
        self._shards: dict[str, Any] = {}
        #: By run, and then by the sending stage and whether it is for the client.
        self._mail: dict[int, dict[tuple[StageKey, bool], asyncio.Future[dict[str, Any]]]] = defaultdict(dict)
        self._running: dict[int, asyncio.Task[Any] | None] = {}
        self._abandoned: set[int] = set()
        #: Large tensors leave one after another, so that their first receiver can pass them on meanwhile.
        self._link = asyncio.Lock()
        self._rounds: dict[str, Rounds] = worker.extensions.setdefault(_ROUNDS, defaultdict(Rounds))
        self._deposits: dict[str, Deposits] = defaultdict(Deposits)

    async def install(
        self, number: int, stages: Sequence[Stage], results: Sequence[str], peers: Mapping[str, Address]
    ) -> None:
        self._programs[number] = _Program(await asyncio.to_thread(self._rebuilt, stages), results, peers)

    def _rebuilt(self, stages: Sequence[Stage]) -> list[Part]:
        return [Part(stage, self._state, self._session) for stage in stages]

    async def forget(self, numbers: Sequence[int]) -> None:
        for number in numbers:
            self._programs.pop(number, None)

    async def hold(self, name: str, rows: Any) -> None:
        self._shards[name] = rows

    async def run(self, number: int, run: int, feeds: dict[str, Any]) -> dict[str, Any]:
        """Go through this task's stages, and give the results that it has."""
        program, values, arrived = self._programs[number], self._shards | feeds, set()
        if run in self._abandoned:
            return {}
        self._running[run] = asyncio.current_task()
        try:
            async with asyncio.TaskGroup() as sending:
                for part in program.parts:
                    for origin in part.waits:
                        if origin not in arrived:
                            arrived.add(origin)
                            values |= await self.collect(run, origin, False)
                    if part.has_work:
                        await asyncio.to_thread(part.run, values)
                    for task, names in part.sends.items():
                        post = {name: values[name] for name in names}
                        if task == CLIENT:
                            await self.deliver(run, part.key, post, True)
                        else:
                            sending.create_task(self._send(program.peers[task], run, part.key, post))
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        except asyncio.CancelledError:
            if run not in self._abandoned:
                raise
            return {}
        finally:
            del self._running[run]
        return {name: values[name] for name in program.results}

    async def _send(self, peer: Address, run: int, origin: StageKey, post: dict[str, Any]) -> None:
        is_large = sum(getattr(value, "nbytes", 0) for value in post.values()) >= _LARGE
        async with self._link if is_large else nullcontext():
            try:
                await peer.call(self._pool, "deliver", run, origin, post)
            except UnavailableError as error:
                raise UnavailableError(None, None, f"{origin[0]} cannot reach a peer. {error.message}") from None

    def _box(self, run: int, origin: StageKey, for_client: bool) -> asyncio.Future[dict[str, Any]]:
        return self._mail[run].setdefault((origin, for_client), asyncio.Future())

    async def deliver(self, run: int, origin: StageKey, post: dict[str, Any], for_client: bool = False) -> None:
        if run not in self._abandoned:
            self._box(run, origin, for_client).set_result(post)

    async def collect(self, run: int, origin: StageKey, for_client: bool = True) -> dict[str, Any]:
        if run in self._abandoned:
            return {}
        post = await self._box(run, origin, for_client)
        if boxes := self._mail.get(run):
            del boxes[origin, for_client]
            if not boxes:
                del self._mail[run]
        return post

    async def abandon(self, run: int) -> None:
        """Stop a run that has failed elsewhere. A stage that has started still goes on to its end."""
        self._abandoned.add(run)
        if running := self._running.get(run):
            running.cancel()
        for box in self._mail.pop(run, {}).values():
            if not box.done():
                box.set_result({})

    # For `SyncReplicasOptimizer`

    async def rounds(self, name: str, method: str, *arguments: Any) -> Any:
        result = getattr(self._rounds[name], method)(*arguments)
        return result and await asyncio.wrap_future(result)

    async def deposit(self, name: str, number: int, step: int, gradients: Gradients) -> None:
        self._deposits[name].keep(number, step, gradients)

    async def subtotal(self, name: str, tickets: Sequence[tuple[Address, int]], node: int) -> Gradients:
        """The sum of the gradients of ticket `node`, which are here, and of those below it in the tree."""
        own, below = self._deposits[name].take(tickets[node][1]), reversed(children(node, len(tickets)))
        terms = await asyncio.gather(*(tickets[x][0].call(self._pool, "subtotal", name, tickets, x) for x in below))
        return await asyncio.to_thread(added, [own, *terms]) if terms else own

    async def close(self) -> None:
        for run in list(self._running):
            await self.abandon(run)
        self._programs, self._shards = {}, {}
        stored = self._state.store.values
        for op in [op for op in list(stored) if getattr(op, "session", None) == self._session]:
            del stored[op]
        del self._state


def hold_computed(address: Address, name: str, rows: Any, dtype: DType) -> None:
    """A Dask task that hands rows to an actor on the worker that computed them."""
    get_worker().state.actors[address.key]._shards[name] = np.ascontiguousarray(cast_array(rows, dtype))
