"""`tf.keras.callbacks`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.keras.callbacks.callback import Callback as Callback, LambdaCallback as LambdaCallback
    from rtensor.keras.callbacks.control import (
        EarlyStopping as EarlyStopping, LearningRateScheduler as LearningRateScheduler,
        ModelCheckpoint as ModelCheckpoint, ReduceLROnPlateau as ReduceLROnPlateau, TerminateOnNaN as TerminateOnNaN,
    )
    from rtensor.keras.callbacks.loggers import (
        BaseLogger as BaseLogger, CSVLogger as CSVLogger, History as History, ProgbarLogger as ProgbarLogger,
        RemoteMonitor as RemoteMonitor,
    )
    from rtensor.keras.callbacks.tensorboard import TensorBoard as TensorBoard

declare_names(__name__)
