"""What rtensor lacks, and libraries test for with `isinstance`."""

from typing import Any, NoReturn


class SyncReplicasOptimizer:
    """An optimiser that averages the gradients of several workers."""

    def __new__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError("rtensor does not provide SyncReplicasOptimizer. Use tf.distributed.data_parallel.")
