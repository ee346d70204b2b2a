"""`tf.compat.v2.keras`: `tf.keras`, with TensorFlow 2's layers."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor import keras as _keras
    from rtensor.keras import *  # noqa: F403
    from rtensor.compat.v2.keras import layers as layers  # type: ignore[no-redef]

    __version__ = _keras.__version__

declare_names(__name__)
