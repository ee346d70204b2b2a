"""`tf.contrib.saved_model`: the older names for Keras's SavedModels."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.keras import experimental as _experimental

    load_keras_model = _experimental.load_from_saved_model
    save_keras_model = _experimental.export_saved_model

declare_names(__name__)
