"""Caffe 1.0's blobs, layers, nets and solvers: `from rtensor import caffe`.

Beside the names here, there is a class for each type of layer, such as `ArgMaxLayer`, and every message, such as
`LayerParameter`.
"""

from typing import Any as _Any

from rtensor.caffe import io as io
from rtensor.caffe import proto as proto
from rtensor.caffe._blob import Blob
from rtensor.caffe._devices import set_device, set_mode_cpu, set_mode_gpu
from rtensor.caffe._errors import CaffeError
from rtensor.caffe._fillers import (
    BilinearFiller,
    ConstantFiller,
    GaussianFiller,
    MSRAFiller,
    PositiveUnitballFiller,
    UniformFiller,
    XavierFiller,
    get_filler,
    set_random_seed,
)
from rtensor.caffe._graph_model import GraphModel
from rtensor.caffe._layer import LAYER_TYPES as _LAYER_TYPES
from rtensor.caffe._layer import Layer, create_layer, layer_type_list
from rtensor.caffe._net import Net
from rtensor.caffe._solver import (
    AdaDeltaSolver,
    AdaGradSolver,
    AdamSolver,
    NesterovSolver,
    RMSPropSolver,
    SGDSolver,
    Solver,
    get_solver,
    log,
)
from rtensor.caffe._stand_in import use_as_caffe
from rtensor.caffe.classifier import Classifier
from rtensor.caffe.net_spec import NetSpec, layers, params, to_proto
from rtensor.caffe.proto.caffe_pb2 import TEST, TRAIN

#: The version of Caffe whose behaviour this is.
__version__ = "1.0.0"


def __getattr__(name: str) -> _Any:
    if name.endswith("Layer") and name.removesuffix("Layer") in _LAYER_TYPES:
        return _LAYER_TYPES[name.removesuffix("Layer")]
    if name in proto.caffe_pb2.__all__:
        return getattr(proto.caffe_pb2, name)
    raise AttributeError(f"rtensor does not provide caffe.{name}.")


def __dir__() -> list[str]:
    return sorted({*globals(), *(f"{kind}Layer" for kind in _LAYER_TYPES), *proto.caffe_pb2.__all__})
