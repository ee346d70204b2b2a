"""rtensor runs TensorFlow 1.x programs unchanged: `import rtensor as tf`.

The public names are TensorFlow's: those here and in the modules that TensorFlow has too, such as `train` and `math`.
The other folders are internal.
"""

import importlib as _importlib

from rtensor.autodiff.custom import *
from rtensor.autodiff.eager_calls import *
from rtensor.autodiff.gradients import *
from rtensor.autodiff.overrides import *
from rtensor.autodiff.tape import *
from rtensor.compat.drop_in import use_as_tensorflow as use_as_tensorflow
from rtensor.control.assertions import *
from rtensor.control.branches import *
from rtensor.control.functional import *
from rtensor.control.hessians import *
from rtensor.control.loops import *
from rtensor.control.printing import *
from rtensor.control.tensor_array import *
from rtensor.core import hooks as _hooks
from rtensor.core.defaults import get_default_session as get_default_session
from rtensor.core.device import DeviceSpec as DeviceSpec
from rtensor.core.dtypes import *
from rtensor.core.dtypes import float32 as float
from rtensor.core.errors import OpError as OpError
from rtensor.core.graph import Graph as Graph
from rtensor.core.modes import *
from rtensor.core.namespaces import lazy_namespace as _lazy_namespace
from rtensor.core.operation import Operation as Operation
from rtensor.core.scopes import *
from rtensor.core.shape import Dimension as Dimension
from rtensor.core.shape import TensorShape as TensorShape
from rtensor.core.tensor import Tensor as Tensor
from rtensor.ops import operators as _operators
from rtensor.ops.activations import *
from rtensor.ops.arithmetic import *
from rtensor.ops.blocks import *
from rtensor.ops.callbacks import *
from rtensor.ops.casts import *
from rtensor.ops.clipping import *
from rtensor.ops.constants import *
from rtensor.ops.contractions import *
from rtensor.ops.counting import *
from rtensor.ops.decompositions import *
from rtensor.ops.dependencies import *
from rtensor.ops.elementary import *
from rtensor.ops.finiteness import *
from rtensor.ops.formulas import *
from rtensor.ops.fourier import *
from rtensor.ops.gathering import *
from rtensor.ops.indexed_slices import *
from rtensor.ops.initializers import *
from rtensor.ops.joining import *
from rtensor.ops.logic import *
from rtensor.ops.matrices import *
from rtensor.ops.ordering import *
from rtensor.ops.partitions import *
from rtensor.ops.products import *
from rtensor.ops.random import *
from rtensor.ops.reductions import *
from rtensor.ops.scatter import *
from rtensor.ops.segments import *
from rtensor.ops.sequences import *
from rtensor.ops.shape_queries import *
from rtensor.ops.shapes import *
from rtensor.ops.slicing import *
from rtensor.ops.solves import *
from rtensor.ops.special import *
from rtensor.ops.state import *
from rtensor.ops.variable_scopes import *
from rtensor.ops.variables import *
from rtensor.runtime.config import *
from rtensor.runtime.session import *
from rtensor.version import GIT_VERSION as GIT_VERSION
from rtensor.version import VERSION as VERSION

__version__ = VERSION

newaxis = None

_hooks.graph_formats = lambda: _importlib.import_module("rtensor.formats.graphs")
_hooks.graph_picture = lambda graph: _importlib.import_module("rtensor.formats.pictures").svg(graph)

__getattr__, __dir__ = _lazy_namespace(
    __name__,
    modules=[
        "app", "caffe", "compat", "contrib", "data", "debugging", "distributed", "distributions", "dtypes", "errors",
        "estimator", "feature_column", "flags", "gfile", "graph_util", "image", "initializers", "io", "keras", "layers",
        "linalg", "logging", "lookup", "losses", "math", "metrics", "nest", "nn", "python_io", "random", "saved_model",
        "signal", "sparse", "spectral", "strings", "summary", "test", "train", "version",
    ],
    parts=["compat._root_names", "data._root_names", "formats._root_names"],
)  # fmt: skip
