"""`tf.config.threading`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.config._settings import (
        get_inter_op_parallelism_threads as get_inter_op_parallelism_threads,
        get_intra_op_parallelism_threads as get_intra_op_parallelism_threads,
        set_inter_op_parallelism_threads as set_inter_op_parallelism_threads,
        set_intra_op_parallelism_threads as set_intra_op_parallelism_threads,
    )

declare_names(__name__)
