"""`tf.keras.estimator`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.estimator._keras import model_to_estimator as model_to_estimator

declare_names(__name__)
