"""`tf.compat.v2.summary.experimental`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.compat.v2.summary._tensors import (
        get_step as get_step, set_step as set_step, summary_scope as summary_scope, write_raw_pb as write_raw_pb,
    )

declare_names(__name__)
