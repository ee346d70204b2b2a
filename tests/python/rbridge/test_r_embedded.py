"""The R package in an R that Python embeds through rpy2: once, in a child process, because that R cannot restart."""

import json
import sys

import pytest

from rtensor._engine.core import dtypes
from support.rscript import EXAMPLE, FIVE_LINES, launch, printed

#: Evaluates each R expression, and reports the type and the items of its value.
EVALUATOR = """
import atexit, json, sys
from rpy2 import rinterface, robjects

atexit.unregister(rinterface.embedded.endr)  # with reticulate loaded, it never returns
values = {name: robjects.r(code) for name, code in json.load(sys.stdin).items()}
print(json.dumps({name: [robjects.r.typeof(value)[0], *map(str, value)] for name, value in values.items()}))
"""


def sample(dtype):
    """R code for values that the dtype holds exactly, with its extremes if R can hold those, and the same in Python."""
    if dtype.is_integer:
        values = [max(dtype.min, -(2**53), -(2**31) + 1 if dtype is dtypes.int32 else dtype.min), min(dtype.max, 2**53)]
    elif dtype.is_floating:
        values = [float(dtype.min), 0.25]
    else:
        return {
            "logical": ("TRUE, FALSE", [True, False]),
            "complex": ("1.5-2i, 3i", [1.5 - 2j, 3j]),
            "character": (r'"caf\u00e9", ""', ["caf\u00e9", ""]),
        }[dtype._r_type]
    code = ", ".join(float(value).hex() for value in values)
    return code, [float(value) if dtype._r_type == "double" else value for value in values]


@pytest.fixture(scope="module")
def from_r(tmp_path_factory):
    expressions = {"example": f"capture.output(local({{{EXAMPLE}}}))"}
    for dtype in dtypes.TABLE:
        expressions[dtype.name] = (
            f"x <- tf$placeholder(tf${dtype.name}); tf$Session()$run(tf$identity(x), dict(x = c({sample(dtype)[0]})))"
        )
    process = launch([sys.executable, "-c", EVALUATOR], tmp_path_factory.mktemp("r"), json.dumps(expressions))
    return json.loads(printed(process)[-1])


def test_the_example_prints_its_five_lines(from_r):
    assert from_r["example"] == ["character", *FIVE_LINES]


@pytest.mark.parametrize("dtype", dtypes.TABLE, ids=lambda dtype: dtype.name)
def test_every_dtype_makes_the_round_trip(from_r, dtype):
    assert from_r[dtype.name] == [dtype._r_type, *map(str, sample(dtype)[1])]
