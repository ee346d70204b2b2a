"""The plan of a run that calls the outside, in the two parts that `passes/split.py` makes of it."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rtensor._engine.backend import cpu
from rtensor._engine.core.errors import AbortedError
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Array
from rtensor._engine.ops import seeds
from rtensor._engine.passes.split import Split
from rtensor._engine.runtime.plan import Plan, StalePlan
from rtensor._engine.runtime.store import Store
from rtensor._engine.runtime.transactions import Access, Transaction, transactional


class SplitPlan:
    """No other run waits for its calls, unless that writes a variable which this one holds."""

    def __init__(self, split: Split, store: Store) -> None:
        self._split, self._store = split, store
        self._first = Plan(split.first, None)
        handed_over = split.second.feeds[len(split.first.feeds) :]
        owned = [value for value, is_new in zip(handed_over, self._first.gives_new_arrays, strict=True) if is_new]
        self._second = Plan(split.second, store, owned)
        access = Access(store, split.pinned, split.held.union(split.states))
        on_snapshot = transactional(access, self._run_detached)
        self.run = cpu.quietly(on_snapshot if split.pinned else functools.partial(self._run_parts, store.values))

    def run_explained(self, *feeds: Any) -> list[Any]:
        return self.run(feeds)

    def explain(self, error: Exception) -> Exception:
        return error  # the parts have explained theirs

    def _run_detached(self, transaction: Transaction, feeds: Sequence[Any]) -> list[Any]:
        """Random ops that run elsewhere meanwhile draw from far ahead, so that no numbers come twice."""
        stored = self._store.values
        reached = {op: stored[op] if op in stored else seeds.started(x) for op, x in self._split.states.items()}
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

    def _run_parts(self, snapshot: Mapping[Operation, Array], feeds: Sequence[Any]) -> list[Any]:
        def run(plan: Plan, *values: Any) -> list[Any]:
            return plan.run_explained(snapshot, *values) if plan.takes_snapshot else plan.run_explained(*values)

        handed_over = run(self._first, *feeds)
        try:
            return run(self._second, *feeds, *handed_over)
        except StalePlan:
            message = "Another run changed the shape of a variable that this run uses. This run has changed none."
            raise AbortedError(None, None, message) from None
