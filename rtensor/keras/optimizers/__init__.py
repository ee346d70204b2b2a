"""`tf.keras.optimizers`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.keras.optimizers import schedules as schedules
    from rtensor.keras.optimizers.adam import Adam as Adam, Adamax as Adamax, Nadam as Nadam
    from rtensor.keras.optimizers.adaptive import (
        Adadelta as Adadelta, Adagrad as Adagrad, Ftrl as Ftrl, RMSprop as RMSprop,
    )
    from rtensor.keras.optimizers.gradient_descent import SGD as SGD
    from rtensor.keras.optimizers.lookup import deserialize as deserialize, get as get, serialize as serialize
    from rtensor.keras.optimizers.optimizer import OptimizerV2 as _OptimizerV2

    Optimizer = _OptimizerV2

declare_names(__name__)
