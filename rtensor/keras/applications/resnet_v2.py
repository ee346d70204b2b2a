"""`tf.keras.applications.resnet_v2`."""

from rtensor._engine.core.namespaces import declare_names
from rtensor.keras.applications._building import with_our_keras

__all__ = ["ResNet50V2", "ResNet101V2", "ResNet152V2", "decode_predictions", "preprocess_input"]

ResNet101V2 = with_our_keras("resnet_v2", "ResNet101V2")
ResNet152V2 = with_our_keras("resnet_v2", "ResNet152V2")
ResNet50V2 = with_our_keras("resnet_v2", "ResNet50V2")
decode_predictions = with_our_keras("resnet_v2", "decode_predictions")
preprocess_input = with_our_keras("resnet_v2", "preprocess_input")

declare_names(__name__)
