"""The names that only Keras 2 has, or that mean something else there than in `tf.keras`."""

from typing import Any

from rtensor.keras import backend
from rtensor.keras.losses import functions
from rtensor.keras.losses.lookup import BY_NAME as LOSSES
from rtensor.keras.metrics.lookup import BY_NAME as METRICS
from rtensor.keras.optimizers import legacy
from rtensor.keras.optimizers.lookup import BY_NAME as OPTIMIZERS
from rtensor.layers.arguments import one_of

VERSION = "2.2.4"


def cosine_proximity(y_true: Any, y_pred: Any) -> Any:
    """The negative of the cosine, so that it is least where the two agree."""
    return -functions.cosine_proximity(y_true, y_pred)


def image_dim_ordering() -> str:
    """The older name of the data format: "tf" if the channels come last, or else "th"."""
    return "tf" if backend.image_data_format() == "channels_last" else "th"


def set_image_dim_ordering(dim_ordering: str) -> None:
    """Change `image_dim_ordering`."""
    is_last = one_of("dim_ordering", dim_ordering, "tf", "th") == "tf"
    backend.set_image_data_format("channels_last" if is_last else "channels_first")


def take_over_names() -> None:
    """From now on, the strings that `compile` takes mean what they do in Keras 2."""
    kinds = legacy.Adadelta, legacy.Adagrad, legacy.Adam, legacy.Adamax, legacy.Nadam, legacy.RMSprop, legacy.SGD
    OPTIMIZERS.update({kind.__name__.lower(): kind for kind in kinds})
    for names in LOSSES, METRICS:
        names.update(cosine=cosine_proximity, cosine_proximity=cosine_proximity)
