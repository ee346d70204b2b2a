"""`tf.keras.optimizers.schedules`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.keras.optimizers.rates import (
        ExponentialDecay as ExponentialDecay, InverseTimeDecay as InverseTimeDecay,
        LearningRateSchedule as LearningRateSchedule, PiecewiseConstantDecay as PiecewiseConstantDecay,
        PolynomialDecay as PolynomialDecay, deserialize as deserialize, serialize as serialize,
    )

declare_names(__name__)
