"""The plan of a run that calls the outside, in the two parts that `passes/split.py` makes of it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from rtensor.backend import cpu
from rtensor.core.errors import AbortedError
from rtensor.core.operation import Operation
from rtensor.core.static import Array
from rtensor.ops import seeds
from rtensor.passes.split import Split
from rtensor.runtime.plan import Plan, StalePlan
from rtensor.runtime.store import Store
from rtensor.runtime.transactions import Access, Transaction, transact


class SplitPlan:
    """No other run waits for its calls, unless that writes a variable which this one holds."""

    def __init__(self, split: Split, store: Store) -> None:
        self._split, self._store = split, store
        self._first = Plan(split.first, None)
        handed_over = split.second.feeds[len(split.first.feeds) :]
        owned = [value for value, is_new in zip(handed_over, self._first.gives_new_arrays, strict=True) if is_new]
        self._second = Plan(split.second, store, owned)
        self._access = Access(split.pinned, split.held | {read.variable for read in split.states})

    @cpu.quietly
    def run(self, *feeds: Any) -> list[Any]:
        if self._split.pinned:
            return transact(self._store, self._access, self._run_detached, feeds)
        return self._run_parts(self._store.values, feeds)

    run_explained = run

    def explain(self, error: Exception) -> Exception:
        return error  # the parts have explained theirs

    def _run_detached(self, transaction: Transaction, feeds: tuple[Any, ...]) -> list[Any]:
        """Random ops that run elsewhere meanwhile draw from far ahead, so that no numbers come twice."""
        stored, states = self._store.values, self._split.states
        reached = {x.variable: stored[x.variable] if x.variable in stored else seeds.started(x.fallback) for x in states}
        lent = {op: seeds.far_ahead(op, state) for op, state in reached.items()}
        try:
            if lent:
                transaction.assign(lent)
                transaction.commit()
            transaction.continuation = self._second.access
            results = self._run_parts(transaction.detach(self._split.held) | reached, feeds)
            for op in reversed(reached):
                reached[op] = np.asarray(results.pop())
            return results
        finally:
            stored.update({op: state for op, state in reached.items() if stored.get(op) is lent[op]})

    def _run_parts(self, snapshot: Mapping[Operation, Array], feeds: tuple[Any, ...]) -> list[Any]:
        first, second = self._first, self._second
        handed_over = first.run_explained(*[snapshot][: first.takes_snapshot], *feeds)
        try:
            return second.run_explained(*[snapshot][: second.takes_snapshot], *feeds, *handed_over)
        except StalePlan:
            message = "Another run changed the shape of a variable that this run uses. This run has changed none."
            raise AbortedError(None, None, message) from None
