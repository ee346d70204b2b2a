"""rtensor runs TensorFlow 1.x programs unchanged: `import rtensor as tf`.

The public names are TensorFlow's: those here and in the modules that TensorFlow has too, such as `train` and `math`.
The other folders are internal.
"""

from rtensor._dropin.finder import use_as_tensorflow as use_as_tensorflow
from rtensor._engine.autodiff.custom import *
from rtensor._engine.autodiff.eager_calls import *
from rtensor._engine.autodiff.gradients import *
from rtensor._engine.autodiff.overrides import *
from rtensor._engine.autodiff.tape import *
from rtensor._engine.control.assertions import *
from rtensor._engine.control.branches import *
from rtensor._engine.control.functional import *
from rtensor._engine.control.hessians import *
from rtensor._engine.control.loops import *
from rtensor._engine.control.printing import *
from rtensor._engine.control.tensor_array import *
from rtensor._engine.core.defaults import get_default_session as get_default_session
from rtensor._engine.core.device import DeviceSpec as DeviceSpec
from rtensor._engine.core.dtypes import *
from rtensor._engine.core.dtypes import float32 as float
from rtensor._engine.core.errors import OpError as OpError
from rtensor._engine.core.graph import Graph as Graph
from rtensor._engine.core.modes import *
from rtensor._engine.core.namespaces import lazy_namespace as _lazy_namespace
from rtensor._engine.core.operation import Operation as Operation
from rtensor._engine.core.scopes import *
from rtensor._engine.core.shape import Dimension as Dimension
from rtensor._engine.core.shape import TensorShape as TensorShape
from rtensor._engine.core.tensor import Tensor as Tensor
from rtensor._engine.ops import operators as _operators
from rtensor._engine.ops.activations import *
from rtensor._engine.ops.arithmetic import *
from rtensor._engine.ops.blocks import *
from rtensor._engine.ops.callbacks import *
from rtensor._engine.ops.casts import *
from rtensor._engine.ops.clipping import *
from rtensor._engine.ops.constants import *
from rtensor._engine.ops.contractions import *
from rtensor._engine.ops.counting import *
from rtensor._engine.ops.decompositions import *
from rtensor._engine.ops.dependencies import *
from rtensor._engine.ops.elementary import *
from rtensor._engine.ops.finiteness import *
from rtensor._engine.ops.formulas import *
from rtensor._engine.ops.fourier import *
from rtensor._engine.ops.gathering import *
from rtensor._engine.ops.indexed_slices import *
from rtensor._engine.ops.joining import *
from rtensor._engine.ops.logic import *
from rtensor._engine.ops.matrices import *
from rtensor._engine.ops.ordering import *
from rtensor._engine.ops.partitions import *
from rtensor._engine.ops.products import *
from rtensor._engine.ops.random import *
from rtensor._engine.ops.reductions import *
from rtensor._engine.ops.scatter import *
from rtensor._engine.ops.segments import *
from rtensor._engine.ops.sequences import *
from rtensor._engine.ops.shape_queries import *
from rtensor._engine.ops.shapes import *
from rtensor._engine.ops.slicing import *
from rtensor._engine.ops.solves import *
from rtensor._engine.ops.special import *
from rtensor._engine.ops.state import *
from rtensor._engine.runtime.config import *
from rtensor._engine.runtime.session import *
from rtensor._engine.variables.initializers import *
from rtensor._engine.variables.scopes import *
from rtensor._engine.variables.variable import *
from rtensor.version import GIT_VERSION as GIT_VERSION
from rtensor.version import VERSION as VERSION

__version__ = VERSION

newaxis = None

__getattr__, __dir__ = _lazy_namespace(
    __name__,
    modules=[
        "app", "caffe", "compat", "contrib", "data", "debugging", "distributed", "distributions", "dtypes", "errors",
        "estimator", "feature_column", "flags", "gfile", "graph_util", "image", "initializers", "io", "keras", "layers",
        "linalg", "logging", "lookup", "losses", "math", "metrics", "nest", "nn", "python_io", "random", "saved_model",
        "signal", "sparse", "spectral", "strings", "summary", "test", "train", "version",
    ],
    parts=["compat._root_names", "data._root_names", "_formats._root_names"],
)  # fmt: skip
