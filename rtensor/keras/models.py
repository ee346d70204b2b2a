"""`tf.keras.models`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.keras.engine.cloning import clone_model as clone_model
    from rtensor.keras.engine.configs import (
        model_from_config as model_from_config, model_from_json as model_from_json, model_from_yaml as model_from_yaml,
    )
    from rtensor.keras.engine.model import Model as Model
    from rtensor.keras.engine.sequential import Sequential as Sequential
    from rtensor.keras.saving.models import load_model as load_model, save_model as save_model

declare_names(__name__)
