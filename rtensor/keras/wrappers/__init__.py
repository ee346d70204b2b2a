"""`tf.keras.wrappers`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.keras.wrappers import scikit_learn as scikit_learn

declare_names(__name__)
