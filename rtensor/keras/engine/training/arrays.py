"""From the inputs, targets and weights that users pass to the flat list of checked arrays that a step takes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.core import nest
from rtensor._engine.core.eager import EagerValue
from rtensor._engine.core.shape import as_dims
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.sparse_tensor import SparseTensor, SparseTensorValue
from rtensor.keras import losses
from rtensor.keras.engine.training.objective import Head, per_output
from rtensor.keras.engine.training.steps import Layout

#: A value of a sparse tensor is a named tuple, but is one array here.
DATA = nest.Nesting(lambda item: nest.is_nested(item) and not isinstance(item, SparseTensorValue))


class Batch(NamedTuple):
    """Inputs, then targets, then whichever weights there are. It may be a whole data set."""

    arrays: list[Any]
    layout: Layout


def shape_of(array: Any) -> tuple[int, ...]:
    return tuple(array.dense_shape) if isinstance(array, SparseTensorValue) else array.shape


def as_array(value: Any) -> Any:
    """Sparse matrices, and arrays on disk such as those of HDF5, stay as they are."""
    if type(value) is np.ndarray or isinstance(value, SparseTensorValue):
        return value
    if isinstance(value, EagerValue):
        return value._value
    if isinstance(value, SparseTensor):
        return SparseTensorValue(*map(as_array, (value.indices, value.values, value.dense_shape)))
    if hasattr(value, "tocsr"):
        return value.tocsr()
    is_on_disk = hasattr(value, "shape") and not hasattr(value, "iloc") and len(value.shape) > 1
    return value if is_on_disk and not isinstance(value, np.ndarray) else np.asarray(value)


def is_literal(data: Any) -> bool:
    """Whether this is one array, written as nested lists of numbers."""
    item = data
    while isinstance(item, list | tuple) and item:
        item = item[0]
    return item is not data and isinstance(item, int | float | str | bytes | np.generic)


def _by_name(label: str, data: Any, names: Sequence[str], structure: Any = None) -> list[Any]:
    """An array for each name, from one array, a list of them or a dictionary."""
    if isinstance(data, list | tuple) and len(data) == 1 and isinstance(data[0], Mapping):
        data = data[0]
    if isinstance(data, Mapping):
        if data.keys() >= set(names):
            return [as_array(data[name]) for name in names]
        if not (isinstance(structure, Mapping) and data.keys() >= structure.keys()):
            missing = next(name for name in names if name not in data)
            raise ValueError(f'No data provided for the {label} "{missing}". The model needs {list(names)}.')
        data = DATA.flatten({key: data[key] for key in structure})
    if not DATA.is_nested(data):
        data = [] if data is None else [data]
    elif len(names) == 1 and is_literal(data) and not (len(data) == 1 and np.ndim(data[0]) > 1):
        data = [data]
    elif len(data) != len(names) and not is_literal(data):
        data = DATA.flatten(data)
    if len(data) != len(names):
        raise ValueError(
            f"Error when checking model {label}: expected {len(names)} arrays, for {list(names)}, but got {len(data)}."
        )
    return list(map(as_array, data))


def with_column(array: Any) -> Any:
    return array[:, None] if type(array) is np.ndarray and array.ndim == 1 else array


def fits(shape: Sequence[int], dims: Sequence[int | None] | None) -> bool:
    """Whether the shapes agree apart from the batch."""
    if dims is None or shape[1:] == dims[1:]:
        return dims is None or len(shape) == len(dims)
    return len(shape) == len(dims) and all(b is None or a == b for a, b in zip(shape[1:], dims[1:], strict=True))


def input_arrays(model: Any, x: Any) -> list[Any]:
    """One for each fed input. A model whose inputs were not declared gets them from the data."""
    if not model._is_graph_network and x is not None:
        model._adopt_data(x)
    inputs = model._feed_inputs
    is_one = type(x) is np.ndarray and len(inputs) == 1
    arrays = [x] if is_one else _by_name("input", x, model._feed_input_names, model._nested_inputs)
    for index, tensor in enumerate(inputs):
        dims = tensor._dims if type(tensor) is Tensor else as_dims(tensor.shape)
        array = arrays[index] = arrays[index] if dims and len(dims) == 1 else with_column(arrays[index])
        if not fits(shape_of(array), dims):
            raise ValueError(
                f"Error when checking input: expected {model._feed_input_names[index]} to have shape {dims}, "
                f"but got an array with shape {shape_of(array)}."
            )
    return arrays


def _check_targets(head: Head, shape: tuple[int, ...], output: Any) -> None:
    """These losses would broadcast a target of another shape, and so learn something else."""
    dims = getattr(output, "_dims", None)
    if not dims or not head.has_loss(losses.mse, losses.binary_crossentropy, losses.categorical_crossentropy):
        return
    if head.has_loss(losses.categorical_crossentropy) and shape[-1] == 1:
        raise ValueError(
            f"Output {head.name} got a target array of shape {shape}, but `categorical_crossentropy` needs a column "
            "for each class. Use `to_categorical`, or the loss `sparse_categorical_crossentropy`."
        )
    if any(size not in (given, None) for given, size in zip(shape[1:], dims[1:], strict=False)):
        raise ValueError(
            f"A target array with shape {shape} was passed for the output {head.name} of shape {dims}, but the loss "
            f"`{head.loss.name}` needs both to have the same shape."
        )


def _weights_per_head(label: str, given: Any, names: list[str]) -> list[Any]:
    if given is None or (isinstance(given, list | tuple | Mapping) and not given):
        return [None] * len(names)
    if len(names) == 1:
        is_named = isinstance(given, Mapping) and names[0] in given
        is_listed = isinstance(given, list | tuple) and len(given) == 1 and not np.isscalar(given[0])
        return [given[names[0]] if is_named else given[0] if is_listed else given]
    if not isinstance(given, list | tuple | Mapping):
        raise TypeError(f"The model has the outputs {names}, so `{label}` must be a list or a dictionary.")
    return per_output(label, given, names)


def _class_weights(head: Head, target: Any, class_weight: Mapping[Any, float]) -> Any:
    if len(target.shape) > 2:
        raise ValueError(f"`class_weight` needs one class for each sample, but {head.name} has shape {target.shape}.")
    target = np.asarray(target)
    classes, places = np.unique(target.argmax(1) if target.shape[1] > 1 else target[:, 0], return_inverse=True)
    if missing := [number for number in classes.tolist() if number not in class_weight]:
        raise ValueError(f"`class_weight` lacks the classes {missing}, which are among the targets of {head.name}.")
    return np.array([class_weight[number] for number in classes.tolist()], float)[places]


def _weights(head: Head, target: Any, sample_weight: Any, class_weight: Any) -> Any:
    weights = None if sample_weight is None else np.asarray(as_array(sample_weight))
    if weights is not None:
        rank = 1 + head.is_temporal
        if weights.ndim == 2 and weights.shape[1] == 1 and rank == 1:
            weights = weights[:, 0]
        if weights.shape != shape_of(target)[:rank] or weights.ndim != rank:
            hint = ' For a weight at each time step, compile with sample_weight_mode="temporal".' * (rank == 1)
            raise ValueError(
                f"The targets of {head.name} have shape {shape_of(target)}, so `sample_weight` must have shape "
                f"{shape_of(target)[:rank]}, not {weights.shape}.{hint}"
            )
    if not isinstance(class_weight, Mapping):
        return weights
    by_class = _class_weights(head, target, class_weight)
    return by_class if weights is None else by_class * weights


def _check_lengths(arrays: list[Any]) -> None:
    if len({shape_of(array)[:1] for array in arrays}) > 1:
        raise ValueError(
            "All inputs and targets must have the same number of samples, but their shapes are "
            f"{list(map(shape_of, arrays))}."
        )


def for_predicting(model: Any, x: Any) -> Batch:
    arrays = input_arrays(model, x)
    if len(arrays) > 1:
        _check_lengths(arrays)
    return Batch(arrays, ())


def for_measuring(model: Any, x: Any, y: Any, sample_weight: Any, class_weight: Any, checks_targets: bool) -> Batch:
    inputs = input_arrays(model, x)
    heads = model._compiled().fed_heads
    names = [head.name for head in heads]
    y = None if not heads and (y is None or all(part is None for part in DATA.flatten(y))) else y
    targets = list(map(with_column, _by_name("target", y, names, vars(model).get("_nested_outputs"))))
    for index, head in enumerate(heads):
        output = model.outputs[head.index]
        is_short = output.shape.ndims == len(shape_of(targets[index])) + 1
        if is_short and head.has_loss(losses.sparse_categorical_crossentropy):
            targets[index] = np.asarray(targets[index])[..., None]
        if checks_targets and model._is_graph_network:
            _check_targets(head, shape_of(targets[index]), output)
    _check_lengths(inputs + targets)
    weights = list(map(
        _weights, heads, targets, _weights_per_head("sample_weight", sample_weight, names),
        _weights_per_head("class_weight", class_weight, names),
    ))  # fmt: skip
    layout = tuple((len(shape_of(a)), None if b is None else b.ndim) for a, b in zip(targets, weights, strict=True))
    return Batch([*inputs, *targets, *(weight for weight in weights if weight is not None)], layout)
