"""Where each random op's stream starts: from the graph's seed and the op's, or else from fresh entropy."""

from __future__ import annotations

import hashlib
import os
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from rtensor._engine.core.context import EAGER
from rtensor._engine.core.locks import in_forked_child
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import current_graph
from rtensor._engine.core.static import Array
from rtensor._engine.core.values import as_int

_DEFAULT_GRAPH_SEED = 87654321
_MODULUS = 2**31 - 1

_this_thread = threading.local()
UNSEEDED = np.zeros(3, np.uint64)
#: How many forks led to this process. Whatever keeps an unseeded stream starts another when this changes.
fork_count = 0


def entropy(count: int) -> bytes:
    """This many random bytes, to start an unseeded op in a session."""
    return bytes(getattr(_this_thread, "source", os.urandom)(count))


def set_entropy_source(source: Callable[[int], bytes | bytearray]) -> None:
    """For a host with a seed of its own, such as R. It holds for this thread alone: no seed could repeat the order in
    which others draw.
    """
    _this_thread.source = source


def set_random_seed(seed: int | None) -> None:
    """Make the default graph's later random ops repeat in every session. In eager mode, restart all streams."""
    current_graph().seed = None if seed is None else _integer(seed)


def get_seed(op_seed: int | None) -> tuple[int, int] | tuple[None, None]:
    """The two seeds of a random op made now. With the graph's seed alone, the second is the graph's count of ops."""
    graph = current_graph()
    if graph.seed is None and op_seed is None:
        return None, None
    if op_seed is None:
        op_seed = EAGER.next_op_seed() if graph is EAGER else graph._op_count
    graph_seed = _DEFAULT_GRAPH_SEED if graph.seed is None else graph.seed
    first, second = (_integer(seed) % _MODULUS for seed in (graph_seed, op_seed))
    return (first, second) if first or second else (0, _MODULUS)  # two zeros would mean no seed


def _integer(seed: Any) -> int:
    try:
        return as_int(seed)
    except TypeError:
        raise TypeError(f"A random seed must be an integer, not {seed!r}.") from None


def seed_attrs(op_seed: int | None) -> dict[str, Any]:
    first, second = get_seed(op_seed)
    return {"seed": first or 0, "seed2": second or 0}


def is_unseeded(op: Operation) -> bool:
    return op._attrs.get("seed") == op._attrs.get("seed2") == 0


def initial_state(seed: int, seed2: int, **attrs: Any) -> Array:
    """The state of a `Stream` at its start, or `UNSEEDED`."""
    return UNSEEDED if seed == seed2 == 0 else np.array([seed, seed2, 0], np.int64).view(np.uint64)


def started(state: Array) -> Array:
    """The state for an op's first run. Entropy is drawn only now, so that building plans never uses any."""
    return np.frombuffer(entropy(16) + bytes(8), np.uint64) if state is UNSEEDED else state


def far_ahead(op: Operation, state: Array) -> Array:
    """A copy of an op's state. If that is a stream's, it starts beyond all that one run could draw."""
    return state + np.array([0, 0, 2**44], np.uint64) if "seed2" in op._attrs else state.copy()


def fresh_generator() -> np.random.Generator:
    """For what NumPy draws. Kept past a fork, it would give every child the same numbers."""
    return np.random.default_rng(int.from_bytes(entropy(16)))


def _count_fork() -> None:
    global fork_count
    fork_count += 1


in_forked_child(_count_fork)


def salted(seed: int | None, salt: str) -> int | None:
    """TensorFlow's seed for one of several ops that a single seed is to serve."""
    digest = hashlib.md5(f"{seed}{salt}".encode(), usedforsecurity=False).digest()
    return None if seed is None else int.from_bytes(digest[:4]) % 2**31
