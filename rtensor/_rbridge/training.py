"""Many training steps in one call from R."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from tqdm import trange

from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import seeds
from rtensor._engine.runtime.session import Session
from rtensor._rbridge.feeds import converted_once


def train_steps(
    session: Session,
    train: Any,
    steps: int,
    data: Mapping[Any, Any],
    batch_size: int | None,
    feed_dict: Mapping[Any, Any],
    metrics: Mapping[str, Any],
    shuffle: bool,
    progress: bool,
) -> Array:
    """A matrix with a row for each step, and a column for each metric."""
    if not isinstance(session, Session):
        raise TypeError(f"`session` must be a session, not a {type(session).__name__}.")
    examples, fixed = converted_once(session.graph, data), converted_once(session.graph, feed_dict)
    if both := examples.keys() & fixed.keys():
        raise ValueError(f"{both.pop().name} is in both `data` and `feed_dict`.")
    for name, metric in metrics.items():
        element = session.graph.as_graph_element(metric)
        if not isinstance(element, Tensor) or element.shape.num_elements() not in (1, None):
            raise ValueError(f"The metric `{name}` must be a tensor that holds one number, not {metric!r}.")
    fetches = [*metrics.values(), *(train if isinstance(train, list) else [train])]
    batches = _batches(examples, batch_size, shuffle)
    history = np.empty((steps, len(metrics)))
    with trange(steps, disable=not progress, unit="step") as bar:
        shown = -1
        for step, batch in zip(bar, batches, strict=False):
            history[step] = [value.item() for value in session.run(fetches, fixed | batch)[: len(metrics)]]
            if progress and (bar.n != shown or step == steps - 1):  # `n` moves only when the bar is drawn
                shown = bar.n
                bar.set_postfix(dict(zip(metrics, history[step], strict=True)), refresh=False)
    return history


def _batches(examples: dict[Tensor, Array], size: int | None, shuffle: bool) -> Iterator[dict[Tensor, Array]]:
    for tensor, array in examples.items():
        if array.ndim == 1 and tensor.shape.rank == 2:  # R's vector, for a column
            examples[tensor] = array[:, None]
    counts = {tensor.name: len(array) if array.ndim else 0 for tensor, array in examples.items()}
    if len(set(counts.values())) > 1 or 0 in counts.values():
        raise ValueError(f"Each value in `data` must have the same number of rows, at least 1, but they have {counts}.")
    if size is None:
        return itertools.repeat(examples)
    count = max(counts.values(), default=0)
    if size > count:
        raise ValueError(f"`batch_size` is {size}, but `data` has only {count} rows.")
    return ({x: array.take(rows, 0) for x, array in examples.items()} for rows in _rows(count, size, shuffle))


def _rows(count: int, size: int, shuffle: bool) -> Iterator[Array]:
    """The rows of each batch. What is left of one pass starts the next, so that all batches have one shape."""
    order = seeds.fresh_generator().permutation if shuffle else np.arange
    waiting = np.empty(0, np.intp)
    while True:
        if len(waiting) < size:
            waiting = np.concatenate([waiting, order(count)])
        yield waiting[:size]
        waiting = waiting[size:]
