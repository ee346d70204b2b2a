"""`tf.keras.applications.densenet`."""

from rtensor._engine.core.namespaces import declare_names
from rtensor.keras.applications._building import with_our_keras

__all__ = ["DenseNet121", "DenseNet169", "DenseNet201", "decode_predictions", "preprocess_input"]

DenseNet121 = with_our_keras("densenet", "DenseNet121")
DenseNet169 = with_our_keras("densenet", "DenseNet169")
DenseNet201 = with_our_keras("densenet", "DenseNet201")
decode_predictions = with_our_keras("densenet", "decode_predictions")
preprocess_input = with_our_keras("densenet", "preprocess_input")

declare_names(__name__)
