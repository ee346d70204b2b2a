"""The eager context, which takes the place of the default graph in eager mode."""

from __future__ import annotations

import random
from collections.abc import Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from rtensor._engine.core.defaults import pushed, recording_on, stacks, switches
from rtensor._engine.core.device import DeviceSpec
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.static import Array


def executing_eagerly() -> bool:
    """Whether ops run at once. They never do inside `with graph.as_default()` or `with tf.Session()`."""
    return stacks.graphs[-1] is EAGER if stacks.graphs else switches.eager is True


class EagerContext(Graph):
    """A graph that keeps no ops, names or collections, so that code which builds ops serves both modes.

    It does keep what a session would: the state of random ops, one stream for each op type and set of attrs.
    """

    @property
    def seed(self) -> int | None:
        return self._seed

    @seed.setter
    def seed(self, seed: int | None) -> None:
        self._seed = seed
        self._op_seeds = random.Random(seed)
        self.drawn_seed: int | None = None
        self.streams: dict[Hashable, Array] = {}

    def next_op_seed(self) -> int:
        """The seed for a random op that was given none. No later op will have it, so its stream need not be kept."""
        self.drawn_seed = self._op_seeds.randint(0, 2**31 - 1)
        return self.drawn_seed

    def as_default(self) -> AbstractContextManager[Graph]:
        return nullcontext(self)

    def unique_name(self, name: str, mark_as_used: bool = True) -> str:
        scope = self._blocks.scope
        return f"{scope}/{name}" if scope else name

    def _scope_named(self, name: str | bytes | None) -> str:
        name = name.decode() if isinstance(name, bytes) else name
        return "" if not name else name[:-1] if name.endswith("/") else self.unique_name(name)

    def control_dependencies(self, control_inputs: Iterable[Any] | None) -> AbstractContextManager[None]:
        for item in control_inputs or ():
            if callable(item):  # anything else has run already
                item()
        return nullcontext()

    def device(self, device_name_or_function: Any) -> AbstractContextManager[None]:
        if callable(device_name_or_function):
            raise RuntimeError("tf.device does not support functions when eager execution is enabled.")
        if isinstance(device_name_or_function, str):
            DeviceSpec.from_string(device_name_or_function)  # placement is soft, but the name must be well formed
        return nullcontext()

    def colocate_with(self, op: Any, ignore_existing: bool = False) -> AbstractContextManager[None]:
        return nullcontext()

    def add_to_collection(self, name: Any, value: Any) -> None:
        """Keep nothing."""


EAGER = EagerContext()


@contextmanager
def eagerly() -> Iterator[None]:
    """A block in which this thread's ops run at once, unseen by the tapes outside."""
    with pushed(stacks.graphs, EAGER), recording_on(()):
        yield
