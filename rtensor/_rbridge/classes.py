"""The R classes of a handle.

reticulate named an object's R classes after its Python ones, and scripts ask for those: `inherits(x,
"tensorflow.python.framework.ops.Tensor")`. So a handle has the names that TensorFlow's object would have had.
"""

import functools
from collections.abc import Iterable
from types import GeneratorType

from rtensor._dropin.internal_modules import MODULES
from rtensor._engine.core.tensor import TensorLike

#: For a class of ours, its names after `tensorflow.python.`.
_OLD_NAMES = {
    "Dataset": "data.ops.dataset_ops.Dataset data.ops.dataset_ops.DatasetV1 data.ops.dataset_ops.DatasetV2",
    "Dimension": "framework.tensor_shape.Dimension",
    "Distribution": "ops.distributions.distribution.Distribution",
    "DType": "framework.dtypes.DType",
    "EagerTensor": "framework.ops.EagerTensor",
    "Graph": "framework.ops.Graph",
    "IndexedSlices": "framework.indexed_slices.IndexedSlices framework.ops.IndexedSlices",
    "InteractiveSession": "client.session.InteractiveSession",
    "Iterator": "data.ops.iterator_ops.Iterator",
    "Operation": "framework.ops.Operation",
    "Optimizer": "training.optimizer.Optimizer",
    "RNNCell": "ops.rnn_cell_impl.RNNCell",
    "Saver": "training.saver.Saver",
    "Session": "client.session.Session client.session.BaseSession",
    "SparseTensor": "framework.sparse_tensor.SparseTensor",
    "Tensor": "framework.ops.Tensor",
    "TensorArray": "ops.tensor_array_ops.TensorArray",
    "TensorShape": "framework.tensor_shape.TensorShape",
    "Variable": "ops.variables.RefVariable ops.variables.VariableV1 ops.variables.Variable",
}


def _message_classes(kind: type) -> list[str]:
    """A protocol buffer's class is named after the module that declares it."""
    if not any(base.__module__ == "google.protobuf.message" for base in kind.__mro__):
        return []
    declared = {path: names for path, names in MODULES.items() if path.endswith("_pb2")}
    homes = [
        path for path, names in declared.items() if kind.__name__ in (names() if callable(names) else names.split())
    ]
    return [*(f"tensorflow.{path}.{kind.__name__}" for path in homes[:1]), "google.protobuf.message.Message"]


@functools.cache
def _keras_classes(qualified_name: str) -> list[str]:
    """What Keras 2 and TensorFlow called one of our Keras classes, after the innermost of their modules that has it."""
    module, _, name = qualified_name.rpartition(".")
    if not module.startswith("rtensor.keras."):
        return []
    listings = {path: str(names).split() for path, names in MODULES.items() if path.startswith("python.keras.")}
    homes = [path for path, names in listings.items() if name in names]
    if "legacy" in module:  # Keras 2's optimisers have the names of TensorFlow's
        homes = [path for path in homes if "optimizer_v2" not in path]
    innermost = sorted(homes, key=lambda path: (-path.count("."), path))[:1]
    return [f"{path}.{name}" for home in innermost for path in (home.removeprefix("python."), f"tensorflow.{home}")]


def with_keras_classes(classes: Iterable[str]) -> list[str]:
    """The classes that reticulate gave an object, each after its old names."""
    return [name for given in classes for name in (*_keras_classes(given), given)]


@functools.lru_cache(1024)
def r_classes(kind: type) -> list[str]:
    ours = [base.__name__ for base in kind.__mro__ if str(base.__module__).startswith("rtensor.")]
    old = [f"tensorflow.python.{path}" for name in ours for path in _OLD_NAMES.get(name, "").split()]
    old += [name for base in kind.__mro__ for name in _keras_classes(f"{base.__module__}.{base.__name__}")]
    old += _message_classes(kind)
    old += ["python.builtin.generator", "python.builtin.iterator"] if kind is GeneratorType else []
    # R's methods for a history come before those for any handle, and those for a model after the keras package's.
    first = ["tensorflow.tensor"] * issubclass(kind, TensorLike) + ["rtensor_epochs"] * ("History" in ours)
    last = ["rtensor_keras_model"] * ("keras.engine.training.Model" in old)
    return [*first, "rtensor_handle", *old, *last, "python.builtin.object"]
