"""`tf.config`: the settings of the sessions that are made without a `config`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.config import experimental as experimental, threading as threading
    from rtensor.config._settings import (
        experimental_list_devices as experimental_list_devices, get_soft_device_placement as get_soft_device_placement,
        set_soft_device_placement as set_soft_device_placement,
    )

declare_names(__name__)
