"""`tf.math`: the later spelling of the mathematical ops."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor._engine.control.assertions import (
        is_non_decreasing as is_non_decreasing, is_strictly_increasing as is_strictly_increasing,
    )
    from rtensor._engine.ops import arithmetic as _arithmetic
    from rtensor._engine.ops.activations import log_sigmoid as log_sigmoid, softplus as softplus, softsign as softsign
    from rtensor._engine.ops.arithmetic import (
        add as add, add_n as add_n, divide as divide, floordiv as floordiv, floormod as floormod, maximum as maximum,
        minimum as minimum, mod as mod, multiply as multiply, negative as negative, pow as pow,
        scalar_mul as scalar_mul, squared_difference as squared_difference, subtract as subtract, truediv as truediv,
    )
    from rtensor._engine.ops.array_helpers import reduce_euclidean_norm as reduce_euclidean_norm
    from rtensor._engine.ops.casts import angle as angle, conj as conj, imag as imag, real as real
    from rtensor._engine.ops.clipping import l2_normalize as l2_normalize
    from rtensor._engine.ops.counting import bincount as bincount, confusion_matrix as confusion_matrix
    from rtensor._engine.ops.elementary import (
        abs as abs, acos as acos, acosh as acosh, asin as asin, asinh as asinh, atan as atan, atan2 as atan2,
        atanh as atanh, ceil as ceil, cos as cos, cosh as cosh, exp as exp, expm1 as expm1, floor as floor, log as log,
        log1p as log1p, reciprocal as reciprocal, rint as rint, round as round, rsqrt as rsqrt, sigmoid as sigmoid,
        sign as sign, sin as sin, sinh as sinh, sqrt as sqrt, square as square, tan as tan, tanh as tanh,
    )
    from rtensor._engine.ops.formulas import (
        accumulate_n as accumulate_n, multiply_no_nan as multiply_no_nan, nextafter as nextafter, polyval as polyval,
        reciprocal_no_nan as reciprocal_no_nan, xdivy as xdivy, xlogy as xlogy,
    )
    from rtensor._engine.ops.gathering import unsorted_segment_sum as unsorted_segment_sum
    from rtensor._engine.ops.log_sums import cumulative_logsumexp as cumulative_logsumexp
    from rtensor._engine.ops.logic import (
        equal as equal, greater as greater, greater_equal as greater_equal, is_finite as is_finite, is_inf as is_inf,
        is_nan as is_nan, less as less, less_equal as less_equal, logical_and as logical_and,
        logical_not as logical_not, logical_or as logical_or, logical_xor as logical_xor, not_equal as not_equal,
    )
    from rtensor._engine.ops.ordering import argmax as argmax, argmin as argmin, top_k as top_k
    from rtensor._engine.ops.reductions import (
        count_nonzero as count_nonzero, cumprod as cumprod, cumsum as cumsum, reduce_all as reduce_all,
        reduce_any as reduce_any, reduce_logsumexp as reduce_logsumexp, reduce_max as reduce_max,
        reduce_mean as reduce_mean, reduce_min as reduce_min, reduce_prod as reduce_prod, reduce_std as reduce_std,
        reduce_sum as reduce_sum, reduce_variance as reduce_variance,
    )
    from rtensor._engine.ops.segments import (
        segment_max as segment_max, segment_mean as segment_mean, segment_min as segment_min,
        segment_prod as segment_prod, segment_sum as segment_sum, unsorted_segment_max as unsorted_segment_max,
        unsorted_segment_mean as unsorted_segment_mean, unsorted_segment_min as unsorted_segment_min,
        unsorted_segment_prod as unsorted_segment_prod, unsorted_segment_sqrt_n as unsorted_segment_sqrt_n,
    )
    from rtensor._engine.ops.shapes import invert_permutation as invert_permutation
    from rtensor._engine.ops.softmax import log_softmax as log_softmax, softmax as softmax
    from rtensor._engine.ops.special import (
        bessel_i0 as bessel_i0, bessel_i0e as bessel_i0e, bessel_i1 as bessel_i1, bessel_i1e as bessel_i1e,
        betainc as betainc, digamma as digamma, erf as erf, erfc as erfc, igamma as igamma, igammac as igammac,
        lbeta as lbeta, lgamma as lgamma, polygamma as polygamma, zeta as zeta,
    )
    from rtensor.nn._metrics import in_top_k as in_top_k, zero_fraction as zero_fraction

    divide_no_nan = _arithmetic.div_no_nan

declare_names(__name__)
