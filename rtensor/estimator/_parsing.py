"""How to parse examples that hold a canned estimator's features, labels and weights."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.dtypes import float32, int64
from rtensor.data.examples import FixedLenFeature
from rtensor.estimator.heads.base import checked_weight_column
from rtensor.feature_column import make_parse_example_spec


def regressor_parse_example_spec(
    feature_columns: Any,
    label_key: str,
    label_dtype: Any = float32,
    label_default: Any = None,
    label_dimension: int = 1,
    weight_column: Any = None,
) -> dict[str, Any]:
    """`make_parse_example_spec`, with the labels and the weights too."""
    specs = make_parse_example_spec(feature_columns)
    extras = [(label_key, FixedLenFeature((label_dimension,), label_dtype, label_default))]
    if column := checked_weight_column(weight_column):
        extras += column.parse_example_spec.items()
    for key, spec in extras:
        if key in specs:
            raise ValueError(f"{key!r} cannot be more than one of a feature, the label and the weight.")
        specs[key] = spec
    return specs


def classifier_parse_example_spec(
    feature_columns: Any, label_key: str, label_dtype: Any = int64, label_default: Any = None, weight_column: Any = None
) -> dict[str, Any]:
    """`make_parse_example_spec`, with one label an example and the weights too."""
    return regressor_parse_example_spec(feature_columns, label_key, label_dtype, label_default, 1, weight_column)
