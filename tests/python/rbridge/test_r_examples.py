"""The R programs in `examples/`, against what their Python twins printed on TensorFlow."""

import re

import pytest

from reference.examples import FOLDER, TUTORIALS
from support.recordings import recording
from support.rscript import launch, printed, rscript
from support.transcripts import assert_same_lines, decimals


def run(name, folder):
    return printed(launch(["Rscript", FOLDER / f"{name}.R"], folder))


def in_common_form(lines):
    """The lines, with the rows of arrays as bare numbers, whether R or NumPy laid them out."""
    rows = (line for line in lines if "[,1]" not in line)
    bare = (re.sub(r"^\[1\] |^\[\d,\]|[][]|\.(?!\d)", "", row).split() if "[" in row[:2] else [row] for row in rows)
    return list(map(" ".join, bare))


def as_r_prints(line):
    """R has one printed form for a tensor, and its `+` is `tf$add`, as in the tensorflow package."""
    return re.sub(r"<tf.Tensor '(.*)' (.*) (.*)>", r'Tensor("\1", \2, \3)', line).replace('("add', '("Add')


@pytest.mark.parametrize("name", TUTORIALS)
def test_a_tutorial_prints_what_it_prints_on_tensorflow(name, tmp_path):
    for expected in recording("examples")[name]:
        assert_same_lines(in_common_form(run(name, tmp_path)), in_common_form(map(as_r_prints, expected)))


def test_logistic_regression_agrees_with_glm(tmp_path):
    header, *rows = run("logistic_regression", tmp_path)
    assert header.split() == ["estimate", "glm_estimate", "std_error", "glm_std_error"]
    assert [row.split()[0] for row in rows] == ["(Intercept)", "hp", "wt"]
    assert decimals(rows)[::2] == pytest.approx(decimals(rows)[1::2], rel=1e-5)


def test_boundaries_take_the_dtype_of_the_step(tmp_path):
    code = """library(rtensor)
        rate <- function(dtype, boundaries) {
          tf$Session()$run(tf$train$piecewise_constant(tf$constant(15, dtype), boundaries, 0:length(boundaries) / 2))
        }
        cat(rate(tf$int64, c(10, 20)), rate(tf$float32, 14:15), rate(tf$int32, 15), rate(tf$int64, 1:200 + 0), "")
        cat(tryCatch(rate(tf$int64, 1.5), ValueError = function(error) "refused"))"""
    assert printed(rscript(code, tmp_path)) == ["0.5 0.5 0 7 refused"]
