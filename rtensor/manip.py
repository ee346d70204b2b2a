"""`tf.manip`: another spelling of some array ops."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor._engine.ops.blocks import (
        batch_to_space_nd as batch_to_space_nd, space_to_batch_nd as space_to_batch_nd,
    )
    from rtensor._engine.ops.gathering import gather_nd as gather_nd, scatter_nd as scatter_nd
    from rtensor._engine.ops.joining import tile as tile
    from rtensor._engine.ops.sequences import roll as roll
    from rtensor._engine.ops.shapes import reshape as reshape, reverse as reverse

declare_names(__name__)
