"""`tf.compat.v2.math`: `tf.math` as TensorFlow 2 spells it."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor import math as _math
    from rtensor._engine.core.respelling import respelled as _respelled
    from rtensor.compat.v2 import (
        argmax as argmax, argmin as argmin, reduce_all as reduce_all, reduce_any as reduce_any,
        reduce_logsumexp as reduce_logsumexp, reduce_max as reduce_max, reduce_mean as reduce_mean,
        reduce_min as reduce_min, reduce_prod as reduce_prod, reduce_sum as reduce_sum,
    )
    from rtensor.compat.v2._counting import bincount as bincount
    from rtensor.math import (
        abs as abs, accumulate_n as accumulate_n, acos as acos, acosh as acosh, add as add, add_n as add_n,
        angle as angle, asin as asin, asinh as asinh, atan as atan, atan2 as atan2, atanh as atanh,
        bessel_i0 as bessel_i0, bessel_i0e as bessel_i0e, bessel_i1 as bessel_i1, bessel_i1e as bessel_i1e,
        betainc as betainc, ceil as ceil, conj as conj, cos as cos, cosh as cosh, cumprod as cumprod, cumsum as cumsum,
        digamma as digamma, divide as divide, divide_no_nan as divide_no_nan, equal as equal, erf as erf, erfc as erfc,
        exp as exp, expm1 as expm1, floor as floor, floordiv as floordiv, floormod as floormod, greater as greater,
        greater_equal as greater_equal, igamma as igamma, igammac as igammac, imag as imag,
        invert_permutation as invert_permutation, is_finite as is_finite, is_inf as is_inf, is_nan as is_nan,
        is_non_decreasing as is_non_decreasing, is_strictly_increasing as is_strictly_increasing,
        l2_normalize as l2_normalize, lbeta as lbeta, less as less, less_equal as less_equal, lgamma as lgamma,
        log as log, log1p as log1p, log_sigmoid as log_sigmoid, log_softmax as log_softmax, logical_and as logical_and,
        logical_not as logical_not, logical_or as logical_or, logical_xor as logical_xor, maximum as maximum,
        minimum as minimum, mod as mod, multiply as multiply, multiply_no_nan as multiply_no_nan, negative as negative,
        nextafter as nextafter, not_equal as not_equal, polygamma as polygamma, polyval as polyval, pow as pow,
        real as real, reciprocal as reciprocal, reciprocal_no_nan as reciprocal_no_nan,
        reduce_euclidean_norm as reduce_euclidean_norm, reduce_std as reduce_std, reduce_variance as reduce_variance,
        rint as rint, round as round, rsqrt as rsqrt, scalar_mul as scalar_mul, segment_max as segment_max,
        segment_mean as segment_mean, segment_min as segment_min, segment_prod as segment_prod,
        segment_sum as segment_sum, sigmoid as sigmoid, sign as sign, sin as sin, sinh as sinh, softmax as softmax,
        softplus as softplus, softsign as softsign, sqrt as sqrt, square as square,
        squared_difference as squared_difference, subtract as subtract, tan as tan, tanh as tanh, top_k as top_k,
        truediv as truediv, unsorted_segment_max as unsorted_segment_max,
        unsorted_segment_mean as unsorted_segment_mean, unsorted_segment_min as unsorted_segment_min,
        unsorted_segment_prod as unsorted_segment_prod, unsorted_segment_sqrt_n as unsorted_segment_sqrt_n,
        unsorted_segment_sum as unsorted_segment_sum, xdivy as xdivy, xlogy as xlogy, zero_fraction as zero_fraction,
        zeta as zeta,
    )

    confusion_matrix = _respelled(_math.confusion_matrix, "labels predictions num_classes weights dtype name")
    count_nonzero = _respelled(_math.count_nonzero, "input axis keepdims dtype name")
    in_top_k = _respelled(_math.in_top_k, "targets predictions k name")

declare_names(__name__)
