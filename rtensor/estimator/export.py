"""`tf.estimator.export`: the inputs and outputs of an estimator's SavedModel."""

from __future__ import annotations

import abc
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from rtensor._engine.core.dtypes import string
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.core.tensor import Tensor
from rtensor.estimator._receivers import named
from rtensor.saved_model import signature_def_utils as signatures

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.estimator._receivers import (
        ServingInputReceiver as ServingInputReceiver, TensorServingInputReceiver as TensorServingInputReceiver,
        build_parsing_serving_input_receiver_fn as build_parsing_serving_input_receiver_fn,
        build_raw_serving_input_receiver_fn as build_raw_serving_input_receiver_fn,
    )
# fmt: on

__all__ = ["ClassificationOutput", "ExportOutput", "PredictOutput", "RegressionOutput"]


class ExportOutput(abc.ABC):
    """One value of an `EstimatorSpec`'s `export_outputs`."""

    @abc.abstractmethod
    def as_signature_def(self, receiver_tensors: Mapping[str, Any]) -> Any: ...


class PredictOutput(ExportOutput):
    """Any tensors, by name."""

    def __init__(self, outputs: Any) -> None:
        self.outputs = {
            "/".join(key) if isinstance(key, tuple) else key: x for key, x in named(outputs, "output").items()
        }

    def as_signature_def(self, receiver_tensors: Mapping[str, Any]) -> Any:
        return signatures.predict_signature_def(receiver_tensors, self.outputs)


def _examples(receiver_tensors: Mapping[str, Any]) -> Any:
    if len(receiver_tensors) != 1:
        raise ValueError(f"This output needs one input, of serialised examples, not {list(receiver_tensors)}.")
    return next(iter(receiver_tensors.values()))


class RegressionOutput(ExportOutput):
    """A number for each serialised example."""

    def __init__(self, value: Any) -> None:
        if not (isinstance(value, Tensor) and value.dtype.is_floating):
            raise ValueError(f"A regression's value must be a tensor of floats, not {value!r}.")
        self.value = value

    def as_signature_def(self, receiver_tensors: Mapping[str, Any]) -> Any:
        return signatures.regression_signature_def(_examples(receiver_tensors), self.value)


class ClassificationOutput(ExportOutput):
    """Classes and their scores for each serialised example."""

    def __init__(self, scores: Any = None, classes: Any = None) -> None:
        if not (scores is None or (isinstance(scores, Tensor) and scores.dtype.is_floating)):
            raise ValueError(f"The scores must be a tensor of floats, not {scores!r}.")
        if not (scores is not None if classes is None else isinstance(classes, Tensor) and classes.dtype is string):
            raise ValueError(f"The classes must be a tensor of strings, or None beside scores, not {classes!r}.")
        self.scores, self.classes = scores, classes

    def as_signature_def(self, receiver_tensors: Mapping[str, Any]) -> Any:
        return signatures.classification_signature_def(_examples(receiver_tensors), self.classes, self.scores)


declare_names(__name__)
