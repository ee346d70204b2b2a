"""How the outcome of a program on another engine stands to that on tier 0."""

import contextlib
import functools
import re
from collections import Counter
from typing import Any, NamedTuple
from unittest import mock

import numpy as np

from reference import deliberate
from reference.programs import Operand, Program, on_tier
from rtensor._engine.core.opdef import REGISTRY

SAME, DIFFERENT = "the same", "DIFFERENT"
_ROUNDING = "decided by rounding"
#: The loosest that a program has met so far holds from then on.
_TOLERANCES = {"float16": 2e-2, "float32": 1e-3, "complex64": 1e-3, "float64": 1e-6, "complex128": 1e-6}
#: Any other error, such as an `IndexError`, is a fault even where TensorFlow refuses too.
_REFUSAL = re.compile(
    r"(Value|Type|Lookup|NotImplemented|InvalidArgument|OutOfRange|FailedPrecondition|Unimplemented)E"
)


class Difference(NamedTuple):
    step: int
    #: The number of the result, or `None` if one side has an error in the place of its results.
    result: Any
    #: The elements that differ, on tier 0 and on the other engine; or else whatever each has.
    ours: Any
    theirs: Any
    is_gradient: bool


def _mismatch(x, y, tolerance):
    """The elements of each that differ, or their dtypes and shapes."""
    if (x.dtype, x.shape) != (y.dtype, y.shape):
        return (x.dtype, x.shape), (y.dtype, y.shape)
    if x.dtype.kind in "fc":
        scale = np.abs(x[np.isfinite(x)]).max(initial=0.1)
        differs = ~np.isclose(x, y, tolerance, tolerance * scale, equal_nan=True)
    else:
        differs = np.asarray(x != y)
    return (x[differs], y[differs]) if differs.any() else None


def differences(program, ours, theirs):
    """Those of the first step that has any. Later steps start from other values, so they tell nothing."""
    met = [x.value for x in program.operands.values()]
    for step, (left, right) in enumerate(zip(ours, theirs)):
        is_gradient = step == len(program.steps)
        if isinstance(left, str) and isinstance(right, str):
            break
        if isinstance(left, str) or isinstance(right, str) or len(left) != len(right):
            return [Difference(step, None, left, right, is_gradient)]
        met += left
        tolerance = max([0, *(_TOLERANCES.get(x.dtype.name, 0) for x in met)])
        mismatches = [_mismatch(x, y, tolerance) for x, y in zip(left, right)]
        if any(mismatches):
            return [Difference(step, result, *pair, is_gradient) for result, pair in enumerate(mismatches) if pair]
    return []


def _nudged(x, trial):
    """Other last bits. Equal values stay equal and whole ones whole, so that ties and kinks excuse nothing."""
    if x.dtype.kind not in "fc":
        return x
    noise = 8 * np.finfo(x.dtype).eps * np.sin(trial * 1e4 * np.abs(x).astype(np.float64))
    return np.where(x == np.rint(x), x, x * (1 + noise)).astype(x.dtype)


def _is_unstable(tf, program, plain, difference):
    """Whether the last bits of the operands decide this result, as after a rounding or a nearly singular matrix."""
    for trial in range(1, 9):
        operands = {name: x._replace(value=_nudged(x.value, trial)) for name, x in program.operands.items()}
        moved = differences(program, plain, on_tier(tf, Program(program.steps, operands), "never"))
        if any(other.step < difference.step or other[:2] == difference[:2] for other in moved):
            return True
    return False


def _is_inherited(tf, program, other, difference):
    """Whether tier 0 agrees once it starts from the other engine's earlier results, which differ in last bits alone."""
    if difference.is_gradient or not difference.step:
        return False
    earlier = [{f"t{step}_{k}": x for k, x in enumerate(other[step])} for step in range(difference.step)]
    operands = {name: Operand(x) for results in earlier for name, x in results.items()}
    steps = [f"[{', '.join(results)}]" for results in earlier] + [program.steps[difference.step]]
    resumed = Program(steps, {**program.operands, **operands})
    return not differences(resumed, on_tier(tf, resumed, "never", with_gradients=False), other)


def _calls_of(tf, program, step):
    """Those of the op types that this step adds to the run. The gradients, which come last, involve every step."""
    if step == len(program.steps):
        return _kernel_calls(tf, program, with_gradients=True)
    before, after = (_kernel_calls(tf, program._replace(steps=program.steps[:end])) for end in (step, step + 1))
    added = Counter(call.op_type for call in after) - Counter(call.op_type for call in before)
    return [call for call in after if call.op_type in added]


def _kernel_calls(tf, program, with_gradients=False):
    """What the kernels are given in a run on tier 0."""

    def noted(definition, kernel, xp, *inputs, **attrs):
        calls.append(deliberate.Call(definition.type, [np.array(x) for x in inputs if hasattr(x, "dtype")], attrs))
        return kernel(xp, *inputs, **attrs)

    calls = []
    with contextlib.ExitStack() as patches:
        for definition in REGISTRY.values():
            if definition.kernel:
                spy = functools.partial(noted, definition, definition.kernel)
                patches.enter_context(mock.patch.dict(vars(definition), kernel=spy))
        on_tier(tf, program, "never", with_gradients=with_gradients)
    return calls


@np.errstate(all="ignore")
def verdict(tf, program, plain, other, is_tensorflow):
    """A few words, and the difference if it is a fault."""
    if isinstance(plain[-1], str) and not _REFUSAL.match(plain[-1]):
        return DIFFERENT, Difference(len(plain) - 1, None, plain[-1], other[-1], len(plain) > len(program.steps))
    found = differences(program, plain, other)
    if not found:
        return SAME + " error" * isinstance(plain[-1], str), None
    lack = is_tensorflow and deliberate.lack_of(found[0])
    if lack:
        return f"{SAME} until TensorFlow {lack}", None
    if found[0].result is not None and _is_inherited(tf, program, other, found[0]):
        return _ROUNDING, None
    calls = _calls_of(tf, program, found[0].step)
    for difference in found:
        words = deliberate.kind_of(difference, calls, is_tensorflow)
        if not (words or _is_unstable(tf, program, plain, difference)):
            return DIFFERENT, difference
    return f"deliberate: {words}" if words else _ROUNDING, None
