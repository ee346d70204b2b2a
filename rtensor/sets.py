"""`tf.sets`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor._engine.ops import sets as _sets
    from rtensor._engine.ops.sets import (
        difference as difference, intersection as intersection, size as size, union as union,
    )

    set_difference = _sets.difference
    set_intersection = _sets.intersection
    set_size = _sets.size
    set_union = _sets.union

declare_names(__name__)
