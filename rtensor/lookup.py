"""`tf.lookup`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.data.table_state import TextFileIndex as TextFileIndex
    from rtensor.data.tables import (
        KeyValueTensorInitializer as KeyValueTensorInitializer, StaticHashTable as StaticHashTable,
        StaticVocabularyTable as StaticVocabularyTable, TextFileInitializer as TextFileInitializer,
    )

declare_names(__name__)
