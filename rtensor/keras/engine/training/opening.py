"""Choosing the source of batches for the arguments of `fit`, `evaluate` or `predict`."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from rtensor._engine.core.context import executing_eagerly
from rtensor.data.dataset import Dataset
from rtensor.keras import backend
from rtensor.keras.engine.training import arrays, sources
from rtensor.keras.engine.training.arrays import Batch
from rtensor.keras.engine.training.sources import Arrays, Source, Workers
from rtensor.keras.engine.training.steps import PREDICT, TEST, TRAIN


class Request(NamedTuple):
    mode: str
    x: Any
    y: Any = None
    sample_weight: Any = None
    batch_size: int | None = None
    steps: int | None = None
    workers: Workers = Workers()
    class_weight: Any = None
    shuffle: Any = False

    def prepared(self, model: Any, x: Any, y: Any = None, sample_weight: Any = None) -> Batch:
        if self.mode == PREDICT:
            return arrays.for_predicting(model, x)
        checks_targets = not isinstance(self.x, Dataset)  # as in TensorFlow, a dataset's may be broadcast
        return arrays.for_measuring(model, x, y, sample_weight, self.class_weight, checks_targets)


def _batch_size(model: Any, request: Request, samples: int) -> int:
    declared = model._fixed_batch_size
    if declared and model._is_graph_network and request.batch_size not in (None, declared):
        raise ValueError(f"`batch_size` is {request.batch_size}, but {model.input_names[0]} was made for {declared}.")
    if declared and samples % declared and model.stateful:
        raise ValueError(f"The stateful model {model.name} needs whole batches of {declared}, not {samples} samples.")
    return (declared or 32) if request.batch_size is None else request.batch_size


def _from_arrays(model: Any, request: Request, whole: Batch) -> Arrays:
    dtypes = [x.dtype for x in model._feed_inputs]
    if request.mode != PREDICT:
        heads = model._objective.fed_heads
        dtypes += [(model.outputs[head.index] if head.target is None else head.target).dtype for head in heads]
    numpy_dtypes = [dtype.as_numpy_dtype for dtype in dtypes] + [backend.floatx()] * (len(whole.arrays) - len(dtypes))
    if not (samples := arrays.shape_of(whole.arrays[0])[0]) and request.mode != PREDICT:
        raise ValueError("There is no data: the arrays, or their part for training or for validation, have no rows.")
    return Arrays(whole, numpy_dtypes, _batch_size(model, request, samples), request.shuffle)


def open_source(model: Any, request: Request, label: str) -> Source:
    """`label` is the name under which the user gives the number of steps."""
    steps = None if request.steps is None else math.ceil(request.steps)
    prepare = functools.partial(request.prepared, model)
    given = request.x, request.y, request.sample_weight
    if sources.is_stream(request.x):
        for name in ("y", "sample_weight", "batch_size"):
            if getattr(request, name) is not None:
                raise ValueError(f"`{name}` cannot be given with a dataset or a generator, which makes whole batches.")
        stream = sources.from_stream(request.x, prepare, steps, label, request.shuffle, request.workers)
        if request.mode == TRAIN and model._is_graph_network and sources.is_generator(request.x):
            return stream.unstarted(has_targets=True)  # a callback may set the generator up when training begins
        return stream.started(has_targets=request.mode != PREDICT)
    is_symbolic = sources.is_symbolic(list(given))
    whole = None if is_symbolic else prepare(*given)
    if steps is None and not (whole and whole.arrays):
        raise ValueError(f"When the data comes from tensors, `{label}` must say how many batches to take.")
    if whole is None:
        return sources.from_tensors(given, prepare, steps).started(has_targets=False)
    if steps is None:
        return _from_arrays(model, request, whole)
    if not (executing_eagerly() and whole.arrays):
        return sources.Repeated(whole, steps)
    size = request.batch_size or math.ceil(arrays.shape_of(whole.arrays[0])[0] / max(steps, 1))
    return sources.Limited(_from_arrays(model, request._replace(batch_size=size), whole), steps)


def open_validation(model: Any, data: Any, steps: int | None, training: Source, pool: Workers) -> Callable[[], Source]:
    """A function that opens the data for one validation. Arrays are checked now."""
    if sources.is_generator(data):
        return lambda: open_source(model, Request(TEST, data, steps=steps, workers=pool), "validation_steps")
    if sources.is_stream(data):
        request = Request(TEST, data, steps=steps)
    elif isinstance(data, list | tuple) and len(data) in (2, 3):
        x, y, weights = itertools.islice([*data, None], 3)
        has_arrays = x is not None and not sources.is_symbolic(list(data))
        request = Request(TEST, x, y, weights, training.batch_size, None if has_arrays else steps)
    else:
        raise ValueError("`validation_data` must be (inputs, targets), (inputs, targets, weights) or a dataset.")
    source = open_source(model, request, "validation_steps")
    if isinstance(training, sources.Stream) and training.counts_rows:
        source.weights_tests = False
    elif isinstance(source, Arrays):
        source.only_draws = not executing_eagerly()
    return source.again


def split_off(model: Any, request: Request, share: float) -> tuple[Source, Callable[[], Source]]:
    """The first rows for training, and that share of them at the end for validation."""
    if sources.is_stream(request.x) or sources.is_symbolic([request.x, request.y]) or request.x is None:
        raise ValueError("`validation_split` needs arrays. Pass `validation_data` instead.")
    if not 0 < share < 1:
        raise ValueError(f"`validation_split` must lie between 0 and 1, not {share}.")
    whole = request.prepared(model, request.x, request.y, request.sample_weight)
    count = int(arrays.shape_of(whole.arrays[0])[0] * (1 - share))
    first, last = (
        whole._replace(arrays=[x[rows] for x in whole.arrays]) for rows in (slice(count), slice(count, None))
    )
    training: Source = _from_arrays(model, request, first)
    if request.steps is not None:
        steps = math.ceil(request.steps)
        training = sources.Limited(training, steps) if executing_eagerly() else sources.Repeated(first, steps)
    held_out = _from_arrays(model, request._replace(shuffle=False), last)
    held_out.only_draws = not executing_eagerly()
    return training, held_out.again
