"""`tf.autograph`. rtensor rewrites no source, so there is only the way to ask for that."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

if TYPE_CHECKING:
    from rtensor.autograph import experimental as experimental

declare_names(__name__)
