"""The names that clusters add to `tf.train`."""

from rtensor.distributed.cluster_spec import ClusterSpec, replica_device_setter
from rtensor.distributed.server import Server

__all__ = ["ClusterSpec", "Server", "replica_device_setter"]
