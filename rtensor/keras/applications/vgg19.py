"""`tf.keras.applications.vgg19`."""

from rtensor._engine.core.namespaces import declare_names
from rtensor.keras.applications._building import with_our_keras

__all__ = ["VGG19", "decode_predictions", "preprocess_input"]

VGG19 = with_our_keras("vgg19", "VGG19")
decode_predictions = with_our_keras("vgg19", "decode_predictions")
preprocess_input = with_our_keras("vgg19", "preprocess_input")

declare_names(__name__)
