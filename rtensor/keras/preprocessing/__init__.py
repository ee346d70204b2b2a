"""`tf.keras.preprocessing`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.keras.preprocessing import sequence as sequence

declare_names(__name__)
