"""`caffe.proto`: the messages of Caffe's files."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.caffe.proto import caffe_pb2 as caffe_pb2

declare_names(__name__)
