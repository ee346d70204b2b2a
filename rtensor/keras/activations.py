"""`tf.keras.activations`."""

from typing import Any

from rtensor import keras, math, nn
from rtensor._engine.core.counting import advance
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.dependencies import identity
from rtensor.keras._identifiers import identified
from rtensor.keras.backend import elu, hard_sigmoid, relu, sigmoid, softplus, softsign, tanh
from rtensor.keras.utils import deserialize_keras_object, serialize_keras_object

__all__ = [
    "deserialize", "elu", "exponential", "get", "hard_sigmoid", "linear", "relu", "selu", "serialize", "sigmoid",
    "softmax", "softplus", "softsign", "tanh",
]  # fmt: skip


def softmax(x: Any, axis: int = -1) -> Any:
    """Probabilities along an axis, in proportion to `exp(x)`."""
    x = convert(x)
    if x.shape.ndims in (0, 1):
        raise ValueError(f"The activation softmax needs a batch of vectors, but got the shape {x.shape}.")
    advance(5 * (x.shape.ndims != 2))  # TensorFlow writes it out in seven ops
    # A cross-entropy goes back to the logits only for a matrix. Otherwise it clips the probabilities.
    return nn.softmax(x, axis) if x.shape.ndims == 2 else identity(nn.softmax(x, axis))


def selu(x: Any) -> Tensor:
    """`tf.nn.selu`."""
    advance(7)  # TensorFlow writes it out
    return nn.selu(x)


def exponential(x: Any) -> Tensor:
    """`tf.exp`."""
    return math.exp(x)


def linear(x: Any) -> Any:
    """`x` itself."""
    return x


_NAMED = {
    function.__name__: function
    for function in (elu, exponential, hard_sigmoid, linear, relu, selu, sigmoid, softmax, softplus, softsign, tanh)
}


def serialize(activation: Any) -> Any:
    """The name of a function, or the class and config of an object."""
    return serialize_keras_object(activation)


def deserialize(name: Any, custom_objects: Any = None) -> Any:
    """The inverse of `serialize`."""
    if isinstance(name, dict):  # a layer, such as `LeakyReLU`
        return keras.layers.deserialize(name, custom_objects)
    return deserialize_keras_object(name, _NAMED, custom_objects, "activation function")


def get(identifier: Any) -> Any:
    """The activation of this name or config. A function stays as it is, and `None` is `linear`."""
    return linear if identifier is None else identified(identifier, deserialize, "activation", TypeError)


declare_names(__name__)
