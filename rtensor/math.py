"""`tf.math`: the later spelling of the mathematical ops."""

from rtensor._engine.control.assertions import is_non_decreasing, is_strictly_increasing
from rtensor._engine.core.missing import missing_name as _missing_name
from rtensor._engine.ops.activations import log_sigmoid, softplus, softsign
from rtensor._engine.ops.arithmetic import (
    add,
    add_n,
    divide,
    floordiv,
    floormod,
    maximum,
    minimum,
    mod,
    multiply,
    negative,
    pow,
    scalar_mul,
    squared_difference,
    subtract,
    truediv,
)
from rtensor._engine.ops.arithmetic import div_no_nan as divide_no_nan
from rtensor._engine.ops.casts import angle, conj, imag, real
from rtensor._engine.ops.clipping import l2_normalize
from rtensor._engine.ops.counting import bincount, confusion_matrix
from rtensor._engine.ops.elementary import *
from rtensor._engine.ops.formulas import accumulate_n, multiply_no_nan, polyval, reciprocal_no_nan, xdivy, xlogy
from rtensor._engine.ops.gathering import unsorted_segment_sum
from rtensor._engine.ops.logic import (
    equal,
    greater,
    greater_equal,
    is_finite,
    is_inf,
    is_nan,
    less,
    less_equal,
    logical_and,
    logical_not,
    logical_or,
    logical_xor,
    not_equal,
)
from rtensor._engine.ops.ordering import argmax, argmin, top_k
from rtensor._engine.ops.reductions import *
from rtensor._engine.ops.reductions import reduce_std, reduce_variance
from rtensor._engine.ops.segments import (
    segment_max,
    segment_mean,
    segment_min,
    segment_prod,
    segment_sum,
    unsorted_segment_max,
    unsorted_segment_mean,
    unsorted_segment_min,
    unsorted_segment_prod,
    unsorted_segment_sqrt_n,
)
from rtensor._engine.ops.shapes import invert_permutation
from rtensor._engine.ops.softmax import log_softmax, softmax
from rtensor._engine.ops.special import *
from rtensor.nn import in_top_k, zero_fraction

__getattr__ = _missing_name(__name__)
