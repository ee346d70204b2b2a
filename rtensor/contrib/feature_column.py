"""`tf.contrib.feature_column`: columns for sequences."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.feature_column import (
        sequence_categorical_column_with_hash_bucket as sequence_categorical_column_with_hash_bucket,
        sequence_categorical_column_with_identity as sequence_categorical_column_with_identity,
        sequence_categorical_column_with_vocabulary_file as sequence_categorical_column_with_vocabulary_file,
        sequence_categorical_column_with_vocabulary_list as sequence_categorical_column_with_vocabulary_list,
        sequence_numeric_column as sequence_numeric_column,
    )
    from rtensor.feature_column.models import sequence_input_layer as sequence_input_layer

declare_names(__name__)
