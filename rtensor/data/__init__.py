"""`tf.data`. The folder also holds the rest of input: parsing, queues, readers and their runners."""

from rtensor._engine.core.namespaces import lazy_namespace as _lazy_namespace

__getattr__, __dir__ = _lazy_namespace(__name__, modules=["experimental"], parts=["data._names"])
