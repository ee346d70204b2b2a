"""The inputs of an estimator's SavedModel."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self

from rtensor._engine.core.dtypes import string
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import TensorLike
from rtensor._engine.ops.constants import placeholder
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor.data import Dataset
from rtensor.data.examples import parse_example


def named(tensors: Any, default_name: str) -> dict[Any, Any]:
    """A dictionary of tensors, from one or from a single tensor."""
    found = dict(tensors) if isinstance(tensors, Mapping) else {default_name: tensors}
    if wrong := {key: x for key, x in found.items() if not isinstance(x, TensorLike | SparseTensor)}:
        raise ValueError(f"Each {default_name} must be a tensor, but got {wrong}.")
    return found


class _Parts(NamedTuple):
    features: Any
    receiver_tensors: Any
    receiver_tensors_alternatives: Any


class ServingInputReceiver(_Parts):
    """The tensors that a server feeds, the features that the model gets from them, and other sets that may be fed."""

    def __new__(cls, features: Any, receiver_tensors: Any, receiver_tensors_alternatives: Any = None) -> Self:
        if not isinstance(others := receiver_tensors_alternatives, Mapping | None):
            raise ValueError(f"receiver_tensors_alternatives must be a dictionary, not {others!r}.")
        others = others and {name: named(tensors, "input") for name, tensors in others.items()}
        return super().__new__(cls, named(features, "feature"), named(receiver_tensors, "input"), others)


class TensorServingInputReceiver(_Parts):
    """The same, for a model whose features are one tensor, not a dictionary."""

    def __new__(cls, features: Any, receiver_tensors: Any, receiver_tensors_alternatives: Any = None) -> Self:
        checked = ServingInputReceiver({"feature": features}, receiver_tensors, receiver_tensors_alternatives)
        return super().__new__(cls, features, *checked[1:])


class SupervisedInputReceiver(NamedTuple):
    """The input of a graph that is exported for training or evaluation."""

    features: Any
    labels: Any
    receiver_tensors: Any


def _placeholders(like: Any, batch_size: int | None) -> Any:
    if isinstance(like, Mapping):
        return {key: _placeholders(x, batch_size) for key, x in like.items()}
    shape = TensorShape([batch_size]).concatenate(like.shape[1:])
    return placeholder(like.dtype, shape, like.op.name if hasattr(like, "op") else None)


def build_raw_serving_input_receiver_fn(
    features: Mapping[str, Any], default_batch_size: int | None = None
) -> Callable[[], ServingInputReceiver]:
    """A function that makes a placeholder like each of these tensors, to be fed as it is."""

    def receive() -> ServingInputReceiver:
        fed = _placeholders(features, default_batch_size)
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


def build_raw_supervised_input_receiver_fn(
    features: Any, labels: Any, default_batch_size: int | None = None
) -> Callable[[], SupervisedInputReceiver]:
    """A function that makes placeholders like these features and labels."""
    if shared := named(features, "input").keys() & named(labels, "label").keys():
        raise ValueError(f"The features and the labels both have the keys {sorted(shared)}.")

    def receive() -> SupervisedInputReceiver:
        x, y = _placeholders(features, default_batch_size), _placeholders(labels, default_batch_size)
        return SupervisedInputReceiver(x, y, named(x, "input") | named(y, "label"))

    return receive


def build_supervised_input_receiver_fn_from_input_fn(
    input_fn: Callable[..., Any], **input_fn_args: Any
) -> Callable[[], SupervisedInputReceiver]:
    """The same, for what an input function gives."""
    with Graph().as_default():
        batch = input_fn(**input_fn_args)
        features, labels = batch.make_initializable_iterator().get_next() if isinstance(batch, Dataset) else batch
    return build_raw_supervised_input_receiver_fn(features, labels)
