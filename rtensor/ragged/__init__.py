"""`tf.ragged`: tensors whose rows have different lengths."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.ragged.choosing import (
        boolean_mask as boolean_mask, stack_dynamic_partitions as stack_dynamic_partitions,
    )
    from rtensor.ragged._elementwise import map_flat_values as map_flat_values
    from rtensor.ragged._joining import stack as stack
    from rtensor.ragged._making import constant as constant, placeholder as placeholder, range as range
    from rtensor.ragged.splits import (
        row_splits_to_segment_ids as row_splits_to_segment_ids, segment_ids_to_row_splits as segment_ids_to_row_splits,
    )
    from rtensor.ragged.values import RaggedTensorValue as RaggedTensorValue, constant_value as constant_value

declare_names(__name__)
