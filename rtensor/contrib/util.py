"""`tf.contrib.util`: between arrays and messages."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor._engine.ops import constants as _constants
    from rtensor._formats.protos.tensors import make_ndarray as make_ndarray, make_tensor_proto as make_tensor_proto

    constant_value = _constants.get_static_value

declare_names(__name__)
