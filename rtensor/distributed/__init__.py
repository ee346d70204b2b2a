"""`tf.distributed`: sessions whose ops run on the workers of a Dask cluster. Dask loads when one is opened."""

from rtensor.distributed._data_parallel import data_parallel

__all__ = ["data_parallel"]
