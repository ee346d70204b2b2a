"""`tf.contrib.framework.nest`: `tf.nest`, and more."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor._engine.core.nest import (
        assert_shallow_structure as assert_shallow_structure, flatten_dict_items as flatten_dict_items,
        flatten_with_joined_string_paths as flatten_with_joined_string_paths,
        flatten_with_tuple_paths as flatten_with_tuple_paths, map_structure_with_paths as map_structure_with_paths,
        map_structure_with_tuple_paths as map_structure_with_tuple_paths, yield_flat_paths as yield_flat_paths,
    )
    from rtensor.nest import *  # noqa: F403

declare_names(__name__)
