"""`tf.keras`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.keras import (
        activations as activations, backend as backend, constraints as constraints, datasets as datasets,
        initializers as initializers,
        layers as layers, preprocessing as preprocessing, regularizers as regularizers, utils as utils,
    )
    from rtensor.keras import callbacks as callbacks, losses as losses, metrics as metrics, optimizers as optimizers
    from rtensor.keras import applications as applications, experimental as experimental, models as models
    from rtensor.keras import estimator as estimator, wrappers as wrappers
    from rtensor.keras.engine import configs as _configs
    from rtensor.keras.engine.input_layer import Input as Input
    from rtensor.keras.engine.model import Model as Model
    from rtensor.keras.engine.sequential import Sequential as Sequential

    __version__ = _configs.KERAS_VERSION

declare_names(__name__)
