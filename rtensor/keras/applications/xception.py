"""`tf.keras.applications.xception`."""

from rtensor._engine.core.namespaces import declare_names
from rtensor.keras.applications._building import with_our_keras

__all__ = ["Xception", "decode_predictions", "preprocess_input"]

Xception = with_our_keras("xception", "Xception")
decode_predictions = with_our_keras("xception", "decode_predictions")
preprocess_input = with_our_keras("xception", "preprocess_input")

declare_names(__name__)
