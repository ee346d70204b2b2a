"""Telling the differences that `docs/differences.md` lists from faults.

Each excuse names the ops that it is about, and holds only if one of them did meet such values in the run on tier 0.
"""

import re
from typing import Callable, NamedTuple

import numpy as np


class Call(NamedTuple):
    op_type: str
    inputs: list
    attrs: dict


class _Kind(NamedTuple):
    words: str
    op_types: str
    #: A test of one call of such an op.
    is_met_by: Callable
    #: A test of the difference. By default it is one in values, and not in a dtype, a shape or an error.
    explains: Callable = lambda difference: isinstance(difference.ours, np.ndarray)
    depends_on_tier: bool = False


def _inexact(call):
    return [x for x in call.inputs if x.dtype.kind in "fc"]


def _has_nan(call):
    return any(np.isnan(x).any() for x in _inexact(call))


def _has_specials(call):
    return not all(np.isfinite(x).all() for x in _inexact(call))


def _has_infinity(call):
    return any(np.isposinf(x.real).any() for x in _inexact(call))


def _is_complex(call):
    return any(x.dtype.kind == "c" for x in call.inputs)


def _has_small_integers(call):
    return call.inputs[0].dtype.kind in "iu" and call.inputs[0].itemsize < 4


def _has_lowest_integer(call):
    return any(x.dtype.kind == "i" and (x == np.iinfo(x.dtype).min).any() for x in call.inputs)


def _broadcasts(call):
    return len({x.shape for x in call.inputs}) > 1


def _takes_complex_adjoint(call):
    return _is_complex(call) and call.attrs["adjoint_a"]


def _is_empty(call):
    return not all(x.size for x in call.inputs)


def _has_no_slope(call):
    x = call.inputs[0]
    return _has_specials(call) or ((x == 0) if "Reciprocal" in call.op_type else (x.real <= 0)).any()


def _has_one_pixel_per_channel(call):
    return call.attrs["data_format"] == "NCHW" and np.prod(call.inputs[0].shape[2:]) == 1


def _lacks_rank(call):
    """Whether two or more vectors of a basis are free to turn."""
    x = np.nan_to_num(call.inputs[0]).astype(complex)
    needed = max(x.shape[-2:]) - 1 if call.attrs["full_matrices"] else min(x.shape[-2:])
    return x.size and (np.linalg.matrix_rank(x, rtol=1e-5) < max(needed, min(x.shape[-2:]))).any()


def _has_zero_last(call):
    """In the divisor, or in the gradient that a stored op scales."""
    return not call.inputs[-1].all()


def _skips_rows(call):
    named = np.unique(np.concatenate(call.inputs[: len(call.inputs) // 2], axis=None))
    return len(named) <= named.max(initial=-1)


def _are_opposite(difference):
    return _one_side_is_special(difference) and np.array_equal(difference.ours, -difference.theirs)


def _makes_vectors(call):
    return call.attrs.get("compute_v", True) and call.attrs.get("compute_uv", True)


def _has_ties(call):
    return not (np.diff(np.sort(call.inputs[0], axis=None)) >= 1e-5).all()


def _differs_in_signs(difference):
    x, y = difference.ours, difference.theirs
    return isinstance(x, np.ndarray) and np.allclose(abs(x), abs(y), atol=1e-2)


def _are_both_empty(difference):
    return isinstance(difference.ours, tuple) and 0 in difference.ours[1] and 0 in difference.theirs[1]


def _meets_complex_specials(call):
    is_at_pole = re.fullmatch(r"RealDiv|Reciprocal|Rsqrt|Pow|Log|X...y", call.op_type) and not all(
        map(np.all, call.inputs)
    )
    return _is_complex(call) and (_has_specials(call) or is_at_pole)


def _raises_zero_to_zero(call):
    return ((call.inputs[0] == 0) & (call.inputs[1] == 0)).any()


def _is_nan_in_their_gradient(difference):
    return _is_in_gradient(difference) and np.isnan(difference.theirs).all()


def _has_rows_out_of_order(call):
    return any((np.diff(places[:, 0]) < 0).any() for places in call.inputs[: call.attrs["N"]])


def _has_box_without_area(call):
    return (call.inputs[0][:, :2] == call.inputs[0][:, 2:]).any()


def _has_negative_half_pixel(call):
    return call.inputs[0].dtype == np.float16 and (call.inputs[0].max(-1) < 0).any()


def _is_one_level_of_uint16(difference):
    x, y = difference.ours, difference.theirs
    return isinstance(x, np.ndarray) and x.dtype == np.uint16 and (abs(x.astype(int) - y) == 1).all()


def _is_error(difference):
    return difference.result is None


def _is_bad_index_into_nothing(difference):
    return isinstance(difference.ours, str) and "which is not in [0," in difference.ours


def _theirs_is_none(difference):
    return isinstance(difference.theirs, tuple) and difference.theirs == (np.dtype(object), ())


def _is_nan_gradient(difference):
    return _is_in_gradient(difference) and not np.isfinite(difference.ours).any()


def _is_in_gradient(difference):
    return difference.is_gradient and isinstance(difference.ours, np.ndarray)


def _ours_is(value):
    return lambda difference: isinstance(difference.ours, np.ndarray) and (difference.ours == value).all()


def _one_side_is_special(difference):
    sides = difference.ours, difference.theirs
    is_inexact = all(isinstance(side, np.ndarray) and side.dtype.kind in "fc" for side in sides)
    return is_inexact and not np.isfinite(sides).all(0).any()


_ORDERINGS = r"Max|Min|M..imum|Relu6?|MaxPool(3D)?|ArgM..|(In)?TopKV2|.*(Segment|Scatter)M(ax|in)|(Low|Upp)erBound"
_CONVOLUTIONS = r"(Depthwise)?Conv[23][Dd].*"
_MATRICES = r"Matrix(Solve.*|Tri.*|Inverse|Det.*|Exp.*)|LogMatrixDeterminant|Cholesky|Qr|Svd|SelfAdjointEigV2"
_IMAGES = r"RGBToHSV|HSVToRGB|Adjust.*|Resize(Bi|Area).*"
_SPECIAL = r"Igamma.*|Betainc|Zeta|(L|Di|Poly)gamma"

_ORDER, _SPREAD = "NaN in an ordering", "where NaN or Inf spreads"
_UNWRITTEN = "memory that TensorFlow never wrote"

_TRUE_GRADIENTS = r"Betainc|Zeta|OneHot|LinSpace|HSVToRGB|FusedBatchNormV3"
_KINDS = (
    # NaN, Inf and signed zeros
    _Kind(_ORDER, f"{_ORDERINGS}|Sign|EluGrad", _has_nan),
    _Kind(_ORDER, r"(Sparse)?Apply(Ftrl|Proximal).*", _has_specials, _one_side_is_special),
    _Kind(_SPREAD, _CONVOLUTIONS, _has_specials, _one_side_is_special, depends_on_tier=True),
    _Kind(_SPREAD, f"LRN.*|UnsortedSegmentProd|{_MATRICES}|{_IMAGES}|{_SPECIAL}", _has_specials, _one_side_is_special),
    _Kind(_SPREAD, _MATRICES, _has_specials, _is_error),
    _Kind(_ORDER, r"NonMaxSuppressionV3", _has_nan, lambda difference: not _is_error(difference)),
    _Kind(_SPREAD, r"LogMatrixDeterminant", _has_specials),
    _Kind(_SPREAD, r"RGBToHSV", _has_specials, _is_in_gradient),
    _Kind("complex NaN or Inf", r".*", _meets_complex_specials, _one_side_is_special),
    _Kind("the root of Inf", r"Sqrt|Rsqrt", _has_infinity, _one_side_is_special),
    _Kind("a window of -Inf", r"MaxPool(3D)?", lambda call: np.isneginf(call.inputs[0]).any(), _ours_is(-np.inf)),
    _Kind("the sign of a zero", r"RealDiv|Reciprocal|Rsqrt", _has_zero_last, _are_opposite, depends_on_tier=True),
    # Gradients
    _Kind("a zero gradient times NaN or Inf", r"Sqrt|Rsqrt|Reciprocal(Grad)?", _has_no_slope, _is_nan_gradient),
    _Kind("a zero gradient times NaN or Inf", r"(Sqrt|Rsqrt|Reciprocal)Grad", _has_zero_last, _one_side_is_special),
    _Kind("the slope of 0 ** 0", r"Pow", _raises_zero_to_zero, _is_nan_in_their_gradient),
    _Kind("ties in a volume", r"MaxPool3DGrad", _has_ties),
    _Kind("a missing conjugate", r"Xlogy|Xdivy|MulNoNan|Cumprod|IdentityN", _is_complex, _is_in_gradient),
    _Kind("a wrong gradient", r"BiasAddGrad", _has_one_pixel_per_channel, _is_in_gradient),
    _Kind("a wrong gradient", r"Atan2", _broadcasts, lambda difference: difference.is_gradient),
    _Kind("a gradient that TensorFlow lacks", r"Resize.*Grad", lambda call: True, _theirs_is_none),
    _Kind("a path that TensorFlow leaves out", _TRUE_GRADIENTS, lambda call: True, _is_in_gradient),
    _Kind("a path that TensorFlow leaves out", r"Sign", _is_complex, _is_in_gradient),
    # Empty tensors and gaps
    _Kind("the mean of no complex numbers", r"Mean", lambda call: _is_complex(call) and _is_empty(call)),
    _Kind("the shape of an empty result", r"BatchMatMulV2|UnsortedSegmentSum", _is_empty, _are_both_empty),
    _Kind("refused", r"GatherV2", _is_empty, _is_bad_index_into_nothing),
    _Kind(_UNWRITTEN, r".*Conv.*BackpropFilter.*", _is_empty),
    _Kind(_UNWRITTEN, r".*DynamicStitch", _skips_rows, _ours_is(0)),
    # The rest
    _Kind("a mean that wraps", r"Mean|SegmentMean", _has_small_integers),
    _Kind("a quotient that wraps", r"FloorDiv", _has_lowest_integer),
    _Kind("a missing conjugate", r"SparseTensorDenseMatMul", _takes_complex_adjoint),
    _Kind("the choice of a basis", r"Qr|Svd", _lacks_rank),
    _Kind("the choice of a basis", r"Qr|Svd|SelfAdjointEigV2", _makes_vectors, _differs_in_signs),
    _Kind("no class but the blank", r"CTCLoss", lambda call: call.inputs[0].shape[-1] == 1),
    _Kind("rows out of order", r"SparseCross", _has_rows_out_of_order, lambda difference: not _is_error(difference)),
    _Kind("a box without area", r"NonMaxSuppressionV3", _has_box_without_area, lambda x: not _is_error(x)),
    _Kind("a negative float16 pixel", r"AdjustHue", _has_negative_half_pixel),
    _Kind("a level of a 16-bit pixel", r"Adjust(Hue|Saturation)", lambda call: True, _is_one_level_of_uint16),
    _Kind("a huge angle", r"Sin|Cos|Tan", lambda call: (abs(call.inputs[0]) > 1e7).any(), depends_on_tier=True),
)

#: The errors of rtensor where TensorFlow gives a result.
_REFUSALS = (
    r"Cholesky '.*' met a matrix that is not positive definite",
    r"RealDiv '.*' cannot take u?int",
    r"(AsString|Max|Min) '.*' cannot take complex",
    r"\w+Grad '.*' takes complex",
    r"Random(Gamma|PoissonV2) '.*' needs values from 0",
    r"SparseDenseCwise\w+ '.*' needs equal shapes",
    r"(CTC\w+Decoder|Polygamma) '.*' has no gradient",
    r"needs a filter|cannot fit a window",
)


def kind_of(difference, calls, is_tensorflow):
    """Words for the kind of difference that this is, or `None` if it is a fault."""
    if is_tensorflow and isinstance(difference.ours, str) and re.search("|".join(_REFUSALS), difference.ours):
        return "refused"
    for kind in _KINDS:
        is_met = any(re.fullmatch(kind.op_types, call.op_type) and kind.is_met_by(call) for call in calls)
        if is_met and kind.explains(difference) and (is_tensorflow or kind.depends_on_tier):
            return kind.words
    return None


#: Words for what TensorFlow cannot do, and its errors that say so.
_LACKS = {
    "crashes": r"^crashed|^RecursionError",
    "lacks the dtype or layout": r"^TypeError|No OpKernel was registered|^Unimplemented|requested dtype int32|/xla_",
    "lacks the empty case": (
        r"at least one channel|Labels length is zero|axis . is empty|dynamic slice|Leading dim_size"
        r"|Inner dimension should be greater than zero"
    ),
    "lacks the shape": r"einsum\w*/Reshape|must be rank 0 .*'Switch'",
    "knows too little of a shape": r"^ValueError.*(enters the loop|unknown|partially known|None|not known|defined)"
    r"|element shape is not fully defined",
}


def lack_of(difference):
    """Words for why TensorFlow gives no answer where rtensor does, or `None` if rtensor should refuse too."""
    if isinstance(difference.ours, str) or not isinstance(difference.theirs, str):
        return None
    words = next((words for words, error in _LACKS.items() if re.search(error, difference.theirs)), None)
    return words or ("lacks the gradient" if difference.is_gradient else None)
