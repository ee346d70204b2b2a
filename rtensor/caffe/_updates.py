"""The step of each type of solver, as one plan over all parameters, and the policies for the learning rate."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.core.dtypes import float32
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, clipping, constants, elementary
from rtensor.caffe._blob import Blob
from rtensor.caffe._devices import Runner
from rtensor.caffe._errors import require


def _sgd(settings: Any, rate: Tensor, slope: Tensor, velocity: Tensor) -> list[Tensor]:
    velocity = settings.momentum * velocity + rate * slope
    return [velocity, velocity]


def _nesterov(settings: Any, rate: Tensor, slope: Tensor, old: Tensor) -> list[Tensor]:
    velocity = settings.momentum * old + rate * slope
    return [(1 + settings.momentum) * velocity - settings.momentum * old, velocity]


def _averaged(old: Tensor, new: Tensor, decay: float) -> Any:
    return decay * old + (1 - decay) * new


def _adagrad(settings: Any, rate: Tensor, slope: Tensor, squares: Tensor) -> list[Tensor]:
    squares += slope * slope
    return [rate * slope / (elementary.sqrt(squares) + settings.delta), squares]


def _rmsprop(settings: Any, rate: Tensor, slope: Tensor, squares: Tensor) -> list[Tensor]:
    squares = _averaged(squares, slope * slope, settings.rms_decay)
    return [rate * slope / (elementary.sqrt(squares) + settings.delta), squares]


def _adadelta(settings: Any, rate: Tensor, slope: Tensor, squares: Tensor, moves: Tensor) -> list[Tensor]:
    squares = _averaged(squares, slope * slope, settings.momentum)
    move = slope * elementary.sqrt((moves + settings.delta) / (squares + settings.delta))
    return [rate * move, squares, _averaged(moves, move * move, settings.momentum)]


def _adam(settings: Any, rate: Tensor, slope: Tensor, mean: Tensor, squares: Tensor) -> list[Tensor]:
    mean, squares = _averaged(mean, slope, settings.momentum), _averaged(squares, slope * slope, settings.momentum2)
    return [rate * mean / (elementary.sqrt(squares) + settings.delta), mean, squares]


class Rule(NamedTuple):
    #: From the settings, the rate, the gradient and the histories, to what is subtracted and the new histories.
    formula: Callable[..., list[Tensor]]
    histories: int = 1
    takes_momentum: bool = True
    #: A factor for the rate, from the settings and the number of the step, counted from 1.
    correction: Callable[[Any, int], float] = lambda settings, step: 1.0


RULES = {
    "SGD": Rule(_sgd),
    "Nesterov": Rule(_nesterov),
    "AdaGrad": Rule(_adagrad, takes_momentum=False),
    "RMSProp": Rule(_rmsprop, takes_momentum=False),
    "AdaDelta": Rule(_adadelta, histories=2),
    "Adam": Rule(_adam, histories=2, correction=lambda s, t: math.sqrt(1 - s.momentum2**t) / (1 - s.momentum**t)),
}

#: The factor for `base_lr`, from the settings, the iteration, and how often the rate has stepped down.
POLICIES: dict[str, Callable[[Any, int, int], float]] = {
    "fixed": lambda s, iteration, steps: 1,
    "step": lambda s, iteration, steps: s.gamma**steps,
    "multistep": lambda s, iteration, steps: s.gamma**steps,
    "exp": lambda s, iteration, steps: s.gamma**iteration,
    "inv": lambda s, iteration, steps: (1 + s.gamma * iteration) ** -s.power,
    "poly": lambda s, iteration, steps: max(1 - iteration / s.max_iter, 0) ** s.power,
    "sigmoid": lambda s, iteration, steps: math.exp(-np.logaddexp(0, s.gamma * (s.stepsize - iteration))),
}


def check_settings(settings: Any, kind: str) -> None:
    policy = settings.lr_policy
    require(kind in RULES, f"Unknown solver type {kind!r}. The types are {', '.join(RULES)}.")
    require(policy in POLICIES, f"Unknown lr_policy {policy!r}. The policies are {', '.join(POLICIES)}.")
    require(policy != "step" or settings.stepsize > 0, "The policy 'step' needs a positive stepsize.")
    require(policy != "poly" or settings.max_iter > 0, "The policy 'poly' needs a positive max_iter.")
    require(RULES[kind].takes_momentum or not settings.momentum, f"{kind} takes no momentum.")
    require(kind != "Adam" or max(settings.momentum, settings.momentum2) < 1, "Adam's momenta must be below 1.")
    require(kind != "RMSProp" or 0 <= settings.rms_decay < 1, "rms_decay must be from 0 to below 1.")
    require(settings.regularization_type in ("L1", "L2"), "regularization_type must be 'L1' or 'L2'.")
    require(min(settings.iter_size, settings.average_loss) > 0, "iter_size and average_loss must be positive.")


class Update:
    """Moves the parameters against their diffs. As in Caffe, each diff then holds what was subtracted."""

    def __init__(self, rule: Rule, settings: Any, parameters: Sequence[tuple[Blob, Any]], learning: set[Any]) -> None:
        histories = [[Blob(blob.shape) for _ in range(rule.histories)] for blob, _ in parameters]
        #: In the order of a `.solverstate`.
        self.history = [own[index] for index in range(rule.histories) for own in histories]
        moving = [
            (blob, spec, own) for (blob, spec), own in zip(parameters, histories, strict=True) if blob._diff in learning
        ]
        self._moving = [(blob, own) for blob, _, own in moving]
        self._runner = Runner()
        self._inputs: list[list[Tensor]] = []
        self._results: list[list[Tensor]] = []
        with self._runner.graph.as_default():
            self._rate = constants.placeholder(float32, ())
            for blob, own in self._moving:
                self._inputs.append(
                    [constants.placeholder(float32, blob._layout.stored_shape) for _ in range(2 + len(own))]
                )
            share = _share_of_diffs(settings, [diff for _, diff, *_ in self._inputs])
            for (_, spec, _), (weights, diff, *state) in zip(moving, self._inputs, strict=True):
                slope = diff * share
                if decay := settings.weight_decay * spec.decay_mult:
                    slope += decay * (weights if settings.regularization_type == "L2" else elementary.sign(weights))
                change, *state = rule.formula(settings, self._rate * spec.lr_mult, slope, *state)
                self._results.append([weights - change, change, *state])
        self._fetches = list(dict.fromkeys(tensor for results in self._results for tensor in results))

    def apply(self, rate: float) -> None:
        places = [(blob._layout, [blob._data, blob._diff, *(x._data for x in own)]) for blob, own in self._moving]
        feeds = {self._rate: np.array(rate, np.float32)}
        for (layout, memories), inputs in zip(places, self._inputs, strict=True):
            feeds.update(zip(inputs, (memory.feed(layout) for memory in memories), strict=True))
        fetched = dict(zip(self._fetches, self._runner.run(self._fetches, feeds), strict=True))
        for (layout, memories), results in zip(places, self._results, strict=True):
            for memory, tensor in zip(memories, results, strict=True):
                memory.take(layout, fetched[tensor])


def _share_of_diffs(settings: Any, diffs: Sequence[Tensor]) -> Any:
    """The diffs are sums over `iter_size` batches, and are clipped before they are averaged."""
    if settings.clip_gradients < 0 or not diffs:
        return 1 / settings.iter_size
    return arithmetic.minimum(settings.clip_gradients / clipping.global_norm(diffs), 1) / settings.iter_size
