"""What gradient rules of several families share."""

from __future__ import annotations

import warnings
from typing import Any

from rtensor._engine.core.defaults import stacks
from rtensor._engine.core.eager import EagerTensor
from rtensor._engine.core.opdef import CONSTANT
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor


class DroppedGradientWarning(UserWarning):
    """A gradient leaves out a path through an op that TensorFlow programs use as a `stop_gradient`."""


def drop_gradient(op: Operation, *upstream: Any) -> list[Any]:
    """The rule of assignments and `py_func`. Spectral normalisation and region proposals count on this stop."""
    complaint = "passes no gradient on, as in TensorFlow, so the derivative treats its result as a constant"
    hint = "If that is intended, put tf.stop_gradient around the result."
    warnings.warn(op._blame(complaint, hint), DroppedGradientWarning, stacklevel=1)
    return [CONSTANT] * len(op.inputs)


def is_zeros(gradient: Tensor) -> bool:
    """Whether this is the stand-in for the gradient of an output that nothing uses."""
    if isinstance(gradient, EagerTensor):  # while a tape records, even a zero may have a derivative
        return not stacks.tapes and not gradient._value.any()
    value = (gradient.op.inputs[1] if gradient.op.type == "Fill" else gradient)._static.value
    return gradient.op.type == "ZerosLike" or (value is not None and not value.any())
