"""`tf.nest`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor._engine.core.nest import (
        assert_same_structure as assert_same_structure, flatten as flatten, flatten_up_to as flatten_up_to,
        is_nested as is_nested, map_structure as map_structure, map_structure_up_to as map_structure_up_to,
        pack_sequence_as as pack_sequence_as,
    )

    is_sequence = is_nested

declare_names(__name__)
