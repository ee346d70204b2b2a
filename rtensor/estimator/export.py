"""`tf.estimator.export`: the inputs and outputs of an estimator's SavedModel."""

from __future__ import annotations

import abc
from collections.abc import Callable, Mapping
from typing import Any

from rtensor._engine.core.dtypes import string
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.ops.constants import placeholder
from rtensor.data.examples import parse_example
from rtensor.saved_model import signature_def_utils as signatures

__all__ = [
    "ClassificationOutput",
    "ExportOutput",
    "PredictOutput",
    "RegressionOutput",
    "ServingInputReceiver",
    "TensorServingInputReceiver",
    "build_parsing_serving_input_receiver_fn",
    "build_raw_serving_input_receiver_fn",
]


def _named(tensors: Any, default_name: str) -> dict[str, Any]:
    return dict(tensors) if isinstance(tensors, Mapping) else {default_name: tensors}


class ServingInputReceiver:
    """The tensors that a server feeds, and the features that the model gets from them."""

    def __init__(self, features: Any, receiver_tensors: Any, receiver_tensors_alternatives: Any = None) -> None:
        reject_unsupported(type(self).__name__, receiver_tensors_alternatives=receiver_tensors_alternatives)
        self.features = features if isinstance(self, TensorServingInputReceiver) else _named(features, "feature")
        self.receiver_tensors, self.receiver_tensors_alternatives = _named(receiver_tensors, "input"), None


class TensorServingInputReceiver(ServingInputReceiver):
    """The same, for a model whose features are one tensor, not a dictionary."""


def build_raw_serving_input_receiver_fn(
    features: Mapping[str, Any], default_batch_size: int | None = None
) -> Callable[[], ServingInputReceiver]:
    """A function that makes a placeholder like each of these tensors, to be fed as it is."""

    def receive() -> ServingInputReceiver:
        fed = {key: placeholder(x.dtype, [default_batch_size, *x.shape[1:]], x.op.name) for key, x in features.items()}
        return ServingInputReceiver(fed, fed)

    return receive


def build_parsing_serving_input_receiver_fn(
    feature_spec: Mapping[str, Any], default_batch_size: int | None = None
) -> Callable[[], ServingInputReceiver]:
    """A function that makes a placeholder for serialised examples, and parses them."""

    def receive() -> ServingInputReceiver:
        examples = placeholder(string, [default_batch_size], "input_example_tensor")
        return ServingInputReceiver(parse_example(examples, feature_spec), {"examples": examples})

    return receive


class ExportOutput(abc.ABC):
    """One value of an `EstimatorSpec`'s `export_outputs`."""

    @abc.abstractmethod
    def as_signature_def(self, receiver_tensors: Mapping[str, Any]) -> Any: ...


class PredictOutput(ExportOutput):
    """Any tensors, by name."""

    def __init__(self, outputs: Any) -> None:
        self.outputs = _named(outputs, "output")

    def as_signature_def(self, receiver_tensors: Mapping[str, Any]) -> Any:
        return signatures.predict_signature_def(receiver_tensors, self.outputs)


def _examples(receiver_tensors: Mapping[str, Any]) -> Any:
    if len(receiver_tensors) != 1:
        raise ValueError(f"This output needs one input, of serialised examples, not {list(receiver_tensors)}.")
    return next(iter(receiver_tensors.values()))


class RegressionOutput(ExportOutput):
    """A number for each serialised example."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def as_signature_def(self, receiver_tensors: Mapping[str, Any]) -> Any:
        return signatures.regression_signature_def(_examples(receiver_tensors), self.value)


class ClassificationOutput(ExportOutput):
    """Classes and their scores for each serialised example."""

    def __init__(self, scores: Any = None, classes: Any = None) -> None:
        self.scores, self.classes = scores, classes

    def as_signature_def(self, receiver_tensors: Mapping[str, Any]) -> Any:
        return signatures.classification_signature_def(_examples(receiver_tensors), self.classes, self.scores)


declare_names(__name__)
