"""Classes that rtensor lacks, and that libraries test for with `isinstance`. Nothing is an instance of them."""

from typing import Any, NoReturn


class PartitionedVariable:
    """A variable that is stored in slices."""

    def __new__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError("rtensor does not provide partitioned variables. Leave out the partitioner.")


class SyncReplicasOptimizer:
    """An optimiser that averages the gradients of several workers."""

    def __new__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError("rtensor does not provide SyncReplicasOptimizer. Use tf.distributed.data_parallel.")
