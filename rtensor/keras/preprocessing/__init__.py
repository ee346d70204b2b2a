"""`tf.keras.preprocessing`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.keras.preprocessing import image as image, sequence as sequence, text as text

declare_names(__name__)
