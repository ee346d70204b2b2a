"""`tf.keras.applications.resnet50`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.keras.applications.resnet import (
        ResNet50 as ResNet50, decode_predictions as decode_predictions, preprocess_input as preprocess_input,
    )

declare_names(__name__)
