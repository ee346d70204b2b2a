"""`tf.keras.applications.inception_resnet_v2`."""

from rtensor._engine.core.namespaces import declare_names
from rtensor.keras.applications._building import with_our_keras

__all__ = ["InceptionResNetV2", "decode_predictions", "preprocess_input"]

InceptionResNetV2 = with_our_keras("inception_resnet_v2", "InceptionResNetV2")
decode_predictions = with_our_keras("inception_resnet_v2", "decode_predictions")
preprocess_input = with_our_keras("inception_resnet_v2", "preprocess_input")

declare_names(__name__)
