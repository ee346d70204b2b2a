"""Keras's layers that take a dictionary of features."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any, Self

from rtensor._engine.core.tensor import Tensor
from rtensor._engine.variables.scopes import get_variable, variable_scope
from rtensor.feature_column._configs import deserialize_feature_column, serialize_feature_column
from rtensor.feature_column._sequences import joined_steps
from rtensor.feature_column.columns import Batch, Features, VectorColumn, ordered
from rtensor.feature_column.models import dense_rows, make_tables
from rtensor.keras.engine.layer import Layer


class _FeaturesLayer(Layer):
    _is_feature_layer = True
    _takes_sequences = False

    def __init__(self, feature_columns: Any, trainable: bool = True, name: str | None = None, **kwargs: Any) -> None:
        super().__init__(trainable, name, **kwargs)
        self._feature_columns = ordered(feature_columns, VectorColumn, type(self).__name__, self._takes_sequences)

    def build(self, _: Any) -> None:
        make = functools.partial(self.add_weight, getter=get_variable, use_resource=True)
        with variable_scope(self.name, auxiliary_name_scope=False):
            self._table_of = make_tables(self._feature_columns, make, self.trainable).get
        self.built = True

    def compute_output_shape(self, input_shape: Any) -> Any:
        outer = input_shape[: 2 if self._takes_sequences else 1]
        return (*outer, sum(column._width for column in self._feature_columns))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"feature_columns": list(map(serialize_feature_column, self._feature_columns))}

    @classmethod
    def from_config(cls, config: Mapping[str, Any], custom_objects: Any = None) -> Self:
        return cls(
            **{**config, "feature_columns": deserialize_feature_column(config["feature_columns"], custom_objects)}
        )


class DenseFeatures(_FeaturesLayer):
    """`tf.feature_column.input_layer` as a layer."""

    def call(self, features: Features, cols_to_output_tensors: Any = None) -> Tensor:  # type: ignore[override]
        return dense_rows(Batch(features, self._table_of), self._feature_columns, cols_to_output_tensors)


class SequenceFeatures(_FeaturesLayer):
    """The floats of sequence columns side by side, as `[batch, time, width]`, and the length of each sequence."""

    _takes_sequences = True

    def call(self, features: Features) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        batch = Batch(features, self._table_of)
        return joined_steps(self._feature_columns, [column._vectors(batch) for column in self._feature_columns], batch)
