"""`tf.feature_column`: from a dictionary of features to the input of a model of one's own."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.feature_column.categories import (
        categorical_column_with_hash_bucket as categorical_column_with_hash_bucket,
        categorical_column_with_identity as categorical_column_with_identity,
        categorical_column_with_vocabulary_file as categorical_column_with_vocabulary_file,
        categorical_column_with_vocabulary_list as categorical_column_with_vocabulary_list,
        crossed_column as crossed_column, weighted_categorical_column as weighted_categorical_column,
    )
    from rtensor.feature_column.models import (
        input_layer as input_layer, linear_model as linear_model, make_parse_example_spec as make_parse_example_spec,
    )
    from rtensor.feature_column.numeric import bucketized_column as bucketized_column, numeric_column as numeric_column
    from rtensor.feature_column._sequences import (
        sequence_categorical_column_with_hash_bucket as sequence_categorical_column_with_hash_bucket,
        sequence_categorical_column_with_identity as sequence_categorical_column_with_identity,
        sequence_categorical_column_with_vocabulary_file as sequence_categorical_column_with_vocabulary_file,
        sequence_categorical_column_with_vocabulary_list as sequence_categorical_column_with_vocabulary_list,
        sequence_numeric_column as sequence_numeric_column,
    )
    from rtensor.feature_column._vectors import (
        embedding_column as embedding_column, indicator_column as indicator_column,
        shared_embedding_columns as shared_embedding_columns,
    )

declare_names(__name__)
