"""`tf.compat.v2.keras.layers`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.keras.layers import *  # noqa: F403
    from rtensor.keras.layers.v2 import (  # type: ignore[assignment]
        BatchNormalization as BatchNormalization, GRU as GRU, GRUCell as GRUCell, LSTM as LSTM, LSTMCell as LSTMCell,
    )

declare_names(__name__)
