"""Caffe 1.0's blobs, layers, nets and solvers: `from rtensor import caffe`.

Beside the names here, there is a class for each type of layer, such as `ArgMaxLayer`, and every message, such as
`LayerParameter`.
"""

from typing import TYPE_CHECKING
from typing import Any as _Any

from rtensor._engine.core.namespaces import declare_names
from rtensor.caffe import _graph_model, _layers  # noqa: F401 (they register the types of layers)

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.caffe import classifier as classifier, io as io, net_spec as net_spec, proto as proto
    from rtensor.caffe._blob import Blob as Blob
    from rtensor.caffe._devices import (
        set_device as set_device, set_mode_cpu as set_mode_cpu, set_mode_gpu as set_mode_gpu,
    )
    from rtensor.caffe._errors import CaffeError as CaffeError
    from rtensor.caffe._fillers import (
        BilinearFiller as BilinearFiller, ConstantFiller as ConstantFiller, GaussianFiller as GaussianFiller,
        MSRAFiller as MSRAFiller, PositiveUnitballFiller as PositiveUnitballFiller, UniformFiller as UniformFiller,
        XavierFiller as XavierFiller, get_filler as get_filler, set_random_seed as set_random_seed,
    )
    from rtensor.caffe._graph_model import GraphModel as GraphModel
    from rtensor.caffe._layer import Layer as Layer, create_layer as create_layer, layer_type_list as layer_type_list
    from rtensor.caffe._log import log as log
    from rtensor.caffe._net import Net as Net
    from rtensor.caffe._solver import (
        AdaDeltaSolver as AdaDeltaSolver, AdaGradSolver as AdaGradSolver, AdamSolver as AdamSolver,
        NesterovSolver as NesterovSolver, RMSPropSolver as RMSPropSolver, SGDSolver as SGDSolver, Solver as Solver,
        get_solver as get_solver,
    )
    from rtensor.caffe._stand_in import use_as_caffe as use_as_caffe
    from rtensor.caffe.classifier import Classifier as Classifier
    from rtensor.caffe.net_spec import NetSpec as NetSpec, layers as layers, params as params, to_proto as to_proto
    from rtensor.caffe.proto.caffe_pb2 import TEST as TEST, TRAIN as TRAIN

    #: The version of Caffe whose behaviour this is.
    __version__ = "1.0.0"

    def __getattr__(name: str) -> _Any: ...


def _layers_and_messages() -> dict[str, _Any]:
    from rtensor.caffe._layer import LAYER_TYPES
    from rtensor.caffe.proto import caffe_pb2

    messages = {name: getattr(caffe_pb2, name) for name in dir(caffe_pb2)}
    return messages | {f"{name}Layer": kind for name, kind in LAYER_TYPES.items()}


declare_names(__name__, _layers_and_messages)
