"""Calling an actor's coroutines over Dask's connections. Dask's own proxy needs a default client, and is slower."""

from __future__ import annotations

import pickle
from typing import Any, NamedTuple

from distributed.protocol import to_serialize

from rtensor._engine.core.errors import OpError, UnavailableError

#: Up to this many bytes, a copy costs less than Dask's way of avoiding one.
_SMALL = 2**16


class _Parcel:
    """Dask pickles this whole, with no copy of the arrays in it. It would walk a list or a dictionary item by item."""

    def __init__(self, contents: Any) -> None:
        self.contents = contents


def _packed(contents: Any) -> Any:
    large = []

    def is_copied(buffer: pickle.PickleBuffer) -> bool:
        large.append(memoryview(buffer).nbytes > _SMALL)
        return not large[-1]

    pickled = pickle.dumps(contents, 5, buffer_callback=is_copied)
    return to_serialize(_Parcel(contents)) if any(large) or len(pickled) > _SMALL else pickled


def _unpacked(message: Any) -> Any:
    return message.contents if isinstance(message, _Parcel) else pickle.loads(message)


class Address(NamedTuple):
    """Where the actor of a task is."""

    task: str
    worker: str
    key: str

    async def call(self, pool: Any, method: str, *arguments: Any) -> Any:
        """Call a method through a client's or a worker's connections."""
        try:
            reply = await pool(self.worker).rtensor_call(actor=self.key, request=_packed((method, arguments)))
        except OSError as error:
            raise self.lost() from error
        if reply is None:  # the worker has dropped the actor
            raise self.lost()
        result, failure = _unpacked(reply)
        if failure:
            raise failure
        return result

    def lost(self) -> UnavailableError:
        return UnavailableError(
            None, None, f"The worker of {self.task}, at {self.worker}, is lost, and so are the variables that it held. "
            "Open a new session, and restore a checkpoint.",
        )  # fmt: skip


def accept_calls(worker: Any) -> None:
    """Have a Dask worker answer `Address.call`."""

    async def answer(actor: str, request: Any) -> Any:
        if actor not in worker.state.actors:
            return None
        method, arguments = _unpacked(request)
        try:
            return _packed((await getattr(worker.state.actors[actor], method)(*arguments), None))
        except OpError as error:  # the client has the real op, under the same name
            kind: type[Any] = type(error)
            return _packed((None, kind(None, getattr(error.op, "name", None), error.message)))

    worker.handlers["rtensor_call"] = answer
