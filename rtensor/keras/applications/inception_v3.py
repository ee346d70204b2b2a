"""`tf.keras.applications.inception_v3`."""

from rtensor._engine.core.namespaces import declare_names
from rtensor.keras.applications._building import with_our_keras

__all__ = ["InceptionV3", "decode_predictions", "preprocess_input"]

InceptionV3 = with_our_keras("inception_v3", "InceptionV3")
decode_predictions = with_our_keras("inception_v3", "decode_predictions")
preprocess_input = with_our_keras("inception_v3", "preprocess_input")

declare_names(__name__)
