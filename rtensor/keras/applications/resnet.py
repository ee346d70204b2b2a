"""`tf.keras.applications.resnet`."""

from rtensor._engine.core.namespaces import declare_names
from rtensor.keras.applications._building import with_our_keras

__all__ = ["ResNet50", "ResNet101", "ResNet152", "decode_predictions", "preprocess_input"]

ResNet101 = with_our_keras("resnet", "ResNet101")
ResNet152 = with_our_keras("resnet", "ResNet152")
ResNet50 = with_our_keras("resnet", "ResNet50")
decode_predictions = with_our_keras("resnet", "decode_predictions")
preprocess_input = with_our_keras("resnet", "preprocess_input")

declare_names(__name__)
