"""`tf.distributed`: sessions whose ops run on the workers of a Dask cluster. Dask loads when one is opened."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.distributed._data_parallel import data_parallel as data_parallel

declare_names(__name__)
