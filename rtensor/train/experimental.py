"""`tf.train.experimental`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.train.loss_scales import (
        DynamicLossScale as DynamicLossScale, FixedLossScale as FixedLossScale, LossScale as LossScale,
        MixedPrecisionLossScaleOptimizer as MixedPrecisionLossScaleOptimizer,
    )
    from rtensor.train.object_graphs import PythonState as PythonState

declare_names(__name__)
