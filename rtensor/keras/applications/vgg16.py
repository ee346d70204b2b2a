"""`tf.keras.applications.vgg16`."""

from rtensor._engine.core.namespaces import declare_names
from rtensor.keras.applications._building import with_our_keras

__all__ = ["VGG16", "decode_predictions", "preprocess_input"]

VGG16 = with_our_keras("vgg16", "VGG16")
decode_predictions = with_our_keras("vgg16", "decode_predictions")
preprocess_input = with_our_keras("vgg16", "preprocess_input")

declare_names(__name__)
