"""`tf.keras.experimental`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.keras.layers.cells import PeepholeLSTMCell as PeepholeLSTMCell
    from rtensor.feature_column.layers import SequenceFeatures as SequenceFeatures
    from rtensor.keras.optimizers.rates import (
        CosineDecay as CosineDecay, CosineDecayRestarts as CosineDecayRestarts, LinearCosineDecay as LinearCosineDecay,
        NoisyLinearCosineDecay as NoisyLinearCosineDecay,
    )
    from rtensor.keras.saving.saved_models import (
        export_saved_model as export_saved_model, load_from_saved_model as load_from_saved_model,
    )

declare_names(__name__)
