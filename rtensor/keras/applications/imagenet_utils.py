"""`tf.keras.applications.imagenet_utils`."""

from rtensor._engine.core.namespaces import declare_names
from rtensor.keras.applications._building import with_our_keras

__all__ = ["decode_predictions", "preprocess_input"]

decode_predictions = with_our_keras("imagenet_utils", "decode_predictions")
preprocess_input = with_our_keras("imagenet_utils", "preprocess_input")

declare_names(__name__)
