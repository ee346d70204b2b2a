"""Where a name means something else in Keras 2 than in `tf.keras`."""

from typing import Any

from rtensor.keras.losses import functions
from rtensor.keras.losses.lookup import BY_NAME as LOSSES
from rtensor.keras.metrics.lookup import BY_NAME as METRICS
from rtensor.keras.optimizers import legacy
from rtensor.keras.optimizers.lookup import BY_NAME as OPTIMIZERS

VERSION = "2.2.4"


def cosine_proximity(y_true: Any, y_pred: Any) -> Any:
    """The negative of the cosine, so that it is least where the two agree."""
    return -functions.cosine_proximity(y_true, y_pred)


def take_over_names() -> None:
    """From now on, the strings that `compile` takes mean what they do in Keras 2."""
    kinds = legacy.Adadelta, legacy.Adagrad, legacy.Adam, legacy.Adamax, legacy.Nadam, legacy.RMSprop, legacy.SGD
    OPTIMIZERS.update({kind.__name__.lower(): kind for kind in kinds})
    for names in LOSSES, METRICS:
        names.update(cosine=cosine_proximity, cosine_proximity=cosine_proximity)
