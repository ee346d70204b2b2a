"""`tf.contrib.lookup`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.data.table_state import TextFileIndex as TextFileIndex
    from rtensor.data.tables import (
        FastHashSpec as FastHashSpec, HashTable as HashTable, HasherSpec as HasherSpec,
        KeyValueTensorInitializer as KeyValueTensorInitializer, TextFileInitializer as TextFileInitializer,
        index_table_from_file as index_table_from_file, index_table_from_tensor as index_table_from_tensor,
        index_to_string_table_from_file as index_to_string_table_from_file,
        index_to_string_table_from_tensor as index_to_string_table_from_tensor,
    )

declare_names(__name__)
