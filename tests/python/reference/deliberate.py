"""Telling the differences that `docs/differences.md` lists from faults."""

import re
from typing import Any, NamedTuple

import numpy as np


class Difference(NamedTuple):
    step: int
    #: The elements that differ, on tier 0 and on the other engine; or else whatever each has at that step.
    ours: Any
    theirs: Any


def _always(difference, arrays):
    return True


def _has_specials(difference, arrays):
    return any(x.dtype.kind in "fc" and not np.isfinite(x).all() for x in arrays)


def _one_side_is_special(difference):
    _, x, y = difference
    is_inexact = all(isinstance(side, np.ndarray) and side.dtype.kind in "fc" for side in (x, y))
    return is_inexact and not (np.isfinite(x) & np.isfinite(y)).any()


def _only_specials_differ(difference, arrays):
    return _has_specials(difference, arrays) and _one_side_is_special(difference)


def _has_empty(difference, arrays):
    return any(not x.size for x in arrays)


def _is_complex(difference, arrays):
    return any(x.dtype.kind == "c" for x in arrays)


def _complex_specials_differ(difference, arrays):
    return _is_complex(difference, arrays) and _one_side_is_special(difference)


def _opposite_infinities(difference, arrays):
    return _one_side_is_special(difference) and np.array_equal(difference.ours, -difference.theirs)


def _is_near_overflow(difference, arrays):
    return any((np.abs(x[np.isfinite(x)]) > np.finfo(x.dtype).max / 8).any() for x in arrays if x.dtype.kind == "f")


def _is_integer(difference, arrays):
    return isinstance(difference.ours, np.ndarray) and difference.ours.dtype.kind in "iu"


def _lacks_gradient(difference, arrays):
    return isinstance(difference.theirs, tuple) and difference.theirs == (np.dtype(object), ())


def _refusing(pattern):
    return lambda difference, arrays: isinstance(difference.ours, str) and re.search(pattern, difference.ours)


#: A few words, a pattern for the steps in question, and a test of the difference and of the arrays before it.
_KINDS = (
    ("NaN in an ordering", r"max|min|sign|sort|top_k|relu|clip|unique|search", _has_specials),
    ("where NaN or Inf spreads", r"conv|pool|lrn|response|linalg|matrix|prod|gamma|beta", _only_specials_differ),
    ("the root of Inf", r"sqrt|norm|std", _only_specials_differ),
    ("NaN or Inf in an image", r"image", _has_specials),
    ("the sign of a zero", r"/", _opposite_infinities),
    ("a sum that overflows", r"reduce_", _is_near_overflow),
    ("complex NaN or Inf", r"", _complex_specials_differ),
    ("a missing conjugate", r"xlogy|swish|cumprod|sparse\.matmul.*True", _is_complex),
    ("the choice of a basis", r"svd|eig|qr", _always),
    ("a mean that wraps", r"_mean", _is_integer),
    ("a gradient that TensorFlow lacks", r"resize", _lacks_gradient),
    ("memory that TensorFlow never wrote", r"depthwise|separable", _has_empty),
    ("refused", r"cholesky", _refusing("not positive definite")),
    ("negative pixels", r"adjust_hue", _is_integer),
    ("refused", r"realdiv|reduce_m|as_string", _refusing("cannot take")),
    ("refused", r"conv|pool", _refusing("needs a filter|cannot fit a window")),
)


def deliberate_kind(program, plain, difference):
    """Words for the kind of difference that this is, or `None` if it is a fault. A gradient involves every step."""
    step = difference.step
    text = " ".join(program.steps[step : step + 1] or program.steps)
    arrays = [x.value for x in program.operands.values()] + [x for results in plain[:step] for x in results]
    return next((words for words, steps, test in _KINDS if re.search(steps, text) and test(difference, arrays)), None)
