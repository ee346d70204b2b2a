"""A slice of `make compare` that needs no TensorFlow, and checks that its excuses hide no fault."""

import numpy as np
import pytest

import rtensor as tf
from reference.programs import Operand, Program, on_tier
from reference.random_programs import Author
from reference.verdicts import DIFFERENT, verdict

NAN = np.nan


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(80))
def test_the_tiers_agree(seed):
    program = Author(tf, seed).program()
    plain, compiled = (on_tier(tf, program, policy) for policy in ("never", "always"))
    words, difference = verdict(tf, program, plain, compiled, is_tensorflow=False)
    assert words != DIFFERENT, f"{program}\n{difference}"


@pytest.mark.parametrize(("steps", "x", "theirs", "expected"), [
    pytest.param(["tf.maximum(x, 0)"], [NAN, 1], [[0, 1]], "deliberate: NaN in an ordering", id="the op met NaN"),
    pytest.param(["tf.maximum(x, 0)"], [np.inf, 1], [[0, 1]], DIFFERENT, id="it met only Inf"),
    pytest.param(["tf.maximum(x[1:], 0)"], [NAN, 1], [[0]], DIFFERENT, id="the NaN was elsewhere"),
    pytest.param(["tf.maximum(x, 0)", "-t0[0]"], [NAN, 1], [[NAN, 1], [NAN, 1]], DIFFERENT, id="it was a step before"),
    pytest.param(["tf.floor(x * 10)"], [0.3], [[2]], "decided by rounding", id="a last bit decides"),
    pytest.param(["-x", "tf.floor(t0[0])"], [3], [[-3.000001], [-4]], "decided by rounding", id="an earlier step's"),
    pytest.param(["tf.floor(x)"], [3], [[2]], DIFFERENT, id="a whole number has no doubtful bits"),
    pytest.param(["tf.cast(x[:1] > x[1:], x.dtype)"], [0.3, 0.3], [[1]], DIFFERENT, id="nor has a tie"),
    pytest.param(["-x"], [1], ["InvalidArgumentError: no"], DIFFERENT, id="a mistake that only TensorFlow refuses"),
    pytest.param(["[][0]"], [1], ["ValueError: no"], DIFFERENT, id="an error that is no refusal"),
])  # fmt: skip
def test_verdicts(steps, x, theirs, expected):
    program = Program(steps, {"x": Operand(np.float32(x))})
    plain = on_tier(tf, program, "never", with_gradients=False)
    other = [step if isinstance(step, str) else [np.float32(step)] for step in theirs]
    assert verdict(tf, program, plain, other, is_tensorflow=True)[0] == expected
