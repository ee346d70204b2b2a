"""`tf.keras.applications.mobilenet`."""

from rtensor._engine.core.namespaces import declare_names
from rtensor.keras.applications._building import with_our_keras

__all__ = ["MobileNet", "decode_predictions", "preprocess_input"]

MobileNet = with_our_keras("mobilenet", "MobileNet")
decode_predictions = with_our_keras("mobilenet", "decode_predictions")
preprocess_input = with_our_keras("mobilenet", "preprocess_input")

declare_names(__name__)
