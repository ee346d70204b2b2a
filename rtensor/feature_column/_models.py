"""What is made of a list of columns."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.scopes import GraphKeys, get_collection
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, joining, products
from rtensor._engine.ops.bias import bias_add
from rtensor._engine.variables.scopes import get_variable, variable_scope
from rtensor.feature_column._columns import CategoryColumn, Column, Features, VectorColumn, of_kind
from rtensor.layers.arguments import ZEROS
from rtensor.nn import safe_embedding_lookup_sparse


def _ordered(columns: Any, kind: type[Column], user: str) -> list[Any]:
    listed = [of_kind(column, kind, user) for column in ([columns] if isinstance(columns, Column) else columns)]
    if not listed or len({column.name for column in listed}) < len(listed):
        raise ValueError(f"{user} needs columns with distinct names, but got {[column.name for column in listed]}.")
    return sorted(listed, key=lambda column: column.name)


@contextmanager
def _scope_of(column: Column, cols_to_vars: Any) -> Iterator[None]:
    with variable_scope(None, column.name) as scope:
        yield
    if cols_to_vars is not None:
        cols_to_vars[column] = get_collection(GraphKeys.GLOBAL_VARIABLES, re.escape(f"{scope.name}/"))


def _variable_options(collections: Any, trainable: bool) -> dict[str, Any]:
    keys = dict.fromkeys([*(collections or ()), GraphKeys.GLOBAL_VARIABLES, GraphKeys.MODEL_VARIABLES])
    return {"collections": list(keys), "trainable": trainable}


def input_layer(
    features: Features,
    feature_columns: Any,
    weight_collections: Any = None,
    trainable: bool = True,
    cols_to_vars: Any = None,
    cols_to_output_tensors: Any = None,
) -> Tensor:
    """The columns' rows of floats side by side, in order of name."""
    options, parts = _variable_options(weight_collections, trainable), {}
    with variable_scope(None, "input_layer"):
        for column in _ordered(feature_columns, VectorColumn, "input_layer"):
            with _scope_of(column, cols_to_vars):
                parts[column] = column._vectors(features, **options)
        if cols_to_output_tensors is not None:
            cols_to_output_tensors.update(parts)
        return joining.concat(list(parts.values()), 1)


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
    options: dict[str, Any] = _variable_options(weight_collections, trainable) | {"use_resource": True}

    def term(column: Any) -> Any:
        if isinstance(column, CategoryColumn):
            ids, amounts = column._ids(features), column._weights(features)
            weights = get_variable("weights", [column.num_buckets, units], dtypes.float32, ZEROS, **options)
            return safe_embedding_lookup_sparse(weights, ids, amounts, sparse_combiner)
        rows = column._vectors(features, **options)
        return products.matmul(rows, get_variable("weights", [rows.shape[1], units], rows.dtype, ZEROS, **options))

    terms = []
    with variable_scope(None, "linear_model"):
        for column in _ordered(feature_columns, Column, "linear_model"):
            with _scope_of(column, cols_to_vars):
                terms.append(term(column))
        bias = get_variable("bias_weights", [units], dtypes.float32, ZEROS, **options)
        if cols_to_vars is not None:
            cols_to_vars["bias"] = [bias]
        return bias_add(arithmetic.add_n(terms), bias)


def make_parse_example_spec(feature_columns: Any) -> dict[str, Any]:
    """The `features` argument with which `parse_example` reads all that the columns need."""
    specs: dict[str, Any] = {}
    for column in feature_columns:
        for key, spec in of_kind(column, Column, "make_parse_example_spec")._parsing().items():
            if specs.setdefault(key, spec) != spec:
                raise ValueError(f"Two columns read {key} differently: as {specs[key]} and as {spec}.")
    return specs
