"""How the session of one replica reaches the others: through their servers, or within this process."""

from __future__ import annotations

import concurrent.futures
import itertools
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextvars import ContextVar
from typing import Any

from rtensor._engine.core.errors import CancelledError
from rtensor.distributed._rounds import Deposits, Gradients, Rounds, added

#: The cluster of the run whose functions this thread is calling.
running_on: ContextVar[Any] = ContextVar("running_on", default=None)

_numbers = itertools.count()


class Exchange:
    """For a session that shares its variables with no other, and so is the only replica."""

    replica = ""
    is_shared = False

    def __init__(self) -> None:
        self._rounds, self._deposits = Rounds(), Deposits()

    def ask(self, method: str, *arguments: Any, unless: Callable[[], bool] = lambda: False) -> Any:
        """Call a method of `Rounds`, and wait for its result."""
        if not isinstance(call := self._start(method, *arguments), Future):
            return call
        try:
            while concurrent.futures.wait([call], 0.1).not_done:
                if unless():
                    raise CancelledError(None, None, "Synchronous training was stopped.")
                self._check_health()
            return call.result()
        finally:
            call.cancel()

    def _start(self, method: str, *arguments: Any) -> Any:
        return getattr(self._rounds, method)(*arguments)

    def _check_health(self) -> None:
        """Raise if a wait would be in vain."""

    @property
    def lacks_chief(self) -> bool:
        """Whether it is sure that nothing would take gradients. On servers, a chief may yet come."""
        return not self.is_shared and self._rounds.step is None

    def deposit(self, step: int, gradients: Gradients) -> Any:
        """Keep these gradients, and give the ticket for them."""
        self._deposits.keep(number := next(_numbers), step, gradients)
        return number

    def total(self, tickets: Sequence[Any]) -> Gradients:
        return added(list(map(self._deposits.take, tickets)))


class ServerExchange(Exchange):
    """The rounds are kept under `name` by the server of `task`, and the gradients by each replica's own."""

    is_shared = True

    def __init__(self, cluster: Any, task: str, name: str) -> None:
        self.replica, self._cluster, self._task, self._name = cluster.session, cluster, task, name
        cluster.attach(dict.fromkeys([task, cluster.own_task]))

    def _start(self, method: str, *arguments: Any) -> Any:
        return self._cluster.call(self._task, "rounds", self._name, method, *arguments)

    def _check_health(self) -> None:
        self._cluster.watch_over_workers()

    def deposit(self, step: int, gradients: Gradients) -> Any:
        cluster, number = self._cluster, next(_numbers)
        cluster.wait([cluster.call(cluster.own_task, "deposit", self._name, number, step, gradients)])
        return cluster.addresses[cluster.own_task], number

    def total(self, tickets: Sequence[Any]) -> Gradients:
        call = self._cluster.call_at(tickets[0][0], "subtotal", self._name, tickets, 0)
        return self._cluster.wait([call])[0]  # type: ignore[no-any-return]
