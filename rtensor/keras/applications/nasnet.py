"""`tf.keras.applications.nasnet`."""

from rtensor._engine.core.namespaces import declare_names
from rtensor.keras.applications._building import with_our_keras

__all__ = ["NASNetLarge", "NASNetMobile", "decode_predictions", "preprocess_input"]

NASNetLarge = with_our_keras("nasnet", "NASNetLarge")
NASNetMobile = with_our_keras("nasnet", "NASNetMobile")
decode_predictions = with_our_keras("nasnet", "decode_predictions")
preprocess_input = with_our_keras("nasnet", "preprocess_input")

declare_names(__name__)
