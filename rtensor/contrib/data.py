"""`tf.contrib.data`: the older home of `tf.data.experimental`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.data.experimental import *  # noqa: F403

declare_names(__name__)
