"""What is made of a list of columns."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.scopes import GraphKeys, get_collection, name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, joining, products, shapes
from rtensor._engine.ops.bias import bias_add
from rtensor._engine.variables.scopes import get_variable, variable_scope
from rtensor.feature_column._sequences import joined_steps
from rtensor.feature_column._vectors import EmbeddingColumn, SharedEmbeddingColumn, combined_rows
from rtensor.feature_column.columns import (
    Batch,
    CategoryColumn,
    Column,
    Features,
    VectorColumn,
    counted_as,
    of_kind,
    ordered,
)
from rtensor.layers.arguments import ZEROS
from rtensor.nn.time_steps import size_of


@contextmanager
def _scope_of(column: Column, cols_to_vars: Any) -> Iterator[None]:
    with variable_scope(None, column._scope_name) as scope:
        yield
    if cols_to_vars is not None:
        cols_to_vars[column] = get_collection(GraphKeys.GLOBAL_VARIABLES, re.escape(f"{scope.name}/"))


def _variable_maker(collections: Any) -> Callable[..., Any]:
    keys = dict.fromkeys([*(collections or ()), GraphKeys.GLOBAL_VARIABLES, GraphKeys.MODEL_VARIABLES])
    return functools.partial(get_variable, collections=list(keys))


def _rows(column: VectorColumn, batch: Batch) -> Tensor:
    x = column._vectors(batch)
    with counted_as(8):
        return shapes.reshape(x, [size_of(x, 0), column._width])


def _check_batch_sizes(parts: dict[Any, Tensor]) -> None:
    sizes = {column.name: size for column, x in parts.items() if (size := x.shape.as_list()[0]) is not None}
    if len(set(sizes.values())) > 1:
        raise ValueError(f"The columns differ in batch size: {sizes}.")


def _side_by_side(parts: dict[Any, Tensor], cols_to_output_tensors: Any) -> Tensor:
    _check_batch_sizes(parts)
    if cols_to_output_tensors is not None:
        cols_to_output_tensors.update(parts)
    with counted_as(2):
        return joining.concat(list(parts.values()), 1)


def input_layer(
    features: Features,
    feature_columns: Any,
    weight_collections: Any = None,
    trainable: bool = True,
    cols_to_vars: Any = None,
    cols_to_output_tensors: Any = None,
) -> Tensor:
    """The columns' rows of floats side by side, in order of name."""
    make, parts = _variable_maker(weight_collections), {}
    batch = Batch(features, lambda column: column._table(make, trainable))
    with variable_scope(None, "input_layer"):
        for column in ordered(feature_columns, VectorColumn, "input_layer"):
            with _scope_of(column, cols_to_vars):
                parts[column] = _rows(column, batch)
        return _side_by_side(parts, cols_to_output_tensors)


def make_tables(columns: Sequence[Column], make: Callable[..., Any], trainable: bool) -> dict[Column, Any]:
    """The variable of each embedding column, from a function like `get_variable`."""
    return {
        column: column._table(make, trainable, f"{column._scope_name}/")
        for column in columns
        if isinstance(column, EmbeddingColumn)
    }


def dense_rows(batch: Batch, columns: Sequence[VectorColumn], cols_to_output_tensors: Any = None) -> Tensor:
    """`input_layer`, for a batch whose tables are made already."""
    parts = {}
    for column in columns:
        with name_scope(column._scope_name):
            parts[column] = _rows(column, batch)
    return _side_by_side(parts, cols_to_output_tensors)


def network_input(features: Features, feature_columns: Any) -> Tensor:
    """The input of a canned network. As in TensorFlow, the tables come first, unless a column shares its table."""
    columns = ordered(feature_columns, VectorColumn, "A deep network")
    if any(isinstance(column, SharedEmbeddingColumn) for column in columns):
        return input_layer(features, columns)
    with variable_scope("input_layer"):
        tables = make_tables(columns, functools.partial(get_variable, use_resource=True), trainable=True)
        return dense_rows(Batch(features, tables.get), columns)


def sequence_input_layer(
    features: Features, feature_columns: Any, weight_collections: Any = None, trainable: bool = True
) -> tuple[Tensor, Tensor]:
    """The floats of sequence columns side by side, as `[batch, time, width]`, and the length of each sequence."""
    make, parts = _variable_maker(weight_collections), []
    batch = Batch(features, lambda column: column._table(make, trainable))
    columns = ordered(feature_columns, VectorColumn, "sequence_input_layer", sequences=True)
    with variable_scope(None, "sequence_input_layer"):
        for column in columns:
            with _scope_of(column, None):
                parts.append(column._vectors(batch))
        return joined_steps(columns, parts, batch)


def linear_model(
    features: Features,
    feature_columns: Any,
    units: int = 1,
    sparse_combiner: str = "sum",
    weight_collections: Any = None,
    trainable: bool = True,
    cols_to_vars: Any = None,
) -> Tensor:
    """A bias, plus learnt weights for each number and for each id. All start at 0."""
    make = _variable_maker(weight_collections)
    batch = Batch(features, lambda column: column._table(make, trainable))

    def zeros(name: str, *shape: int) -> Any:
        return make(name, shape, dtypes.float32, ZEROS, trainable=trainable, use_resource=True)

    def term(column: Any) -> Any:
        if isinstance(column, CategoryColumn):
            table = zeros("weights", column.num_buckets, units)
            return combined_rows(table, column._ids(batch), column._weights(batch), column._combiner or sparse_combiner)
        weights = zeros("weights", column._width, units)
        return products.matmul(_rows(column, batch), weights)

    terms = {}
    with variable_scope(None, "linear_model"):
        for column in ordered(feature_columns, Column, "linear_model"):
            with _scope_of(column, cols_to_vars):
                terms[column] = term(column)
        _check_batch_sizes(terms)
        bias = zeros("bias_weights", units)
        if cols_to_vars is not None:
            cols_to_vars["bias"] = [bias]
        return bias_add(arithmetic.add_n(list(terms.values())), bias)


def make_parse_example_spec(feature_columns: Any) -> dict[str, Any]:
    """The `features` argument with which `parse_example` reads all that the columns need."""
    specs: dict[str, Any] = {}
    for column in feature_columns:
        for key, spec in of_kind(column, Column, "make_parse_example_spec").parse_example_spec.items():
            if specs.setdefault(key, spec) != spec:
                raise ValueError(f"Two columns read {key} differently: as {specs[key]} and as {spec}.")
    return specs
