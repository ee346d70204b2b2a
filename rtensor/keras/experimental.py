"""`tf.keras.experimental`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.keras.layers.cells import PeepholeLSTMCell as PeepholeLSTMCell
    from rtensor.feature_column.layers import SequenceFeatures as SequenceFeatures

declare_names(__name__)
