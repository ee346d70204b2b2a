"""The parts of `tf.keras` that graph-mode programs borrow. Models, and all that serves only them, are out of scope."""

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

declare_names(__name__)
