"""What needs an R process of its own. The rest of the R package is tested in tests/r."""

import pytest

from support.rscript import EXAMPLE, FIVE_LINES, ROOT, printed, rscript

ONLY_RETICULATE = 'library(reticulate); tf <- import("rtensor")'
RETICULATE_LAST = "library(rtensor); library(reticulate)"


@pytest.mark.parametrize(
    "opening",
    [
        pytest.param("library(rtensor)", id="rtensor"),
        pytest.param(ONLY_RETICULATE, id="reticulate alone"),
        pytest.param("library(reticulate); library(rtensor)", id="reticulate first"),
        pytest.param(RETICULATE_LAST, id="reticulate last"),
        pytest.param(f"{ONLY_RETICULATE}; library(rtensor)", id="our dict with reticulate's tensors"),
    ],
)
def test_the_example_prints_its_five_lines(opening, tmp_path):
    assert printed(rscript(EXAMPLE.replace("library(rtensor)", opening), tmp_path)) == FIVE_LINES


def test_feeds_in_reticulates_dict_are_checked_too(tmp_path):
    code = f"""{RETICULATE_LAST}
        x <- tf$placeholder(tf$int16)
        for (value in list(2.7, c(1, 2.7), matrix(40000), NA_integer_)) {{
          writeLines(tryCatch(tf$Session()$run(x, dict(x = value)), ValueError = function(error) "refused"))
        }}"""
    assert printed(rscript(code, tmp_path)) == ["refused"] * 4


def test_the_installed_package_starts_its_own_engine_on_first_use(tmp_path):
    code = """library(rtensor)
        print(reticulate::py_available())
        print(startsWith(tf$`__file__`, system.file(package = "rtensor")))
        writeLines(list.files(system.file("python", package = "rtensor"), "[.]py$", recursive = TRUE))"""
    started, is_bundled, *files = printed(rscript(code, tmp_path, PYTHONPATH=""))
    assert (started, is_bundled) == ("[1] FALSE", "[1] TRUE")
    assert set(files) == {path.relative_to(ROOT).as_posix() for path in (ROOT / "rtensor").rglob("*.py")}


def test_an_error_names_its_line_under_rscript(tmp_path):
    code = """library(rtensor)
        setwd(tempdir())
        show <- function(code) writeLines(tryCatch(code, rtensor_error = conditionMessage))
        x <- tf$placeholder(tf$float32, shape(2, 3))
        square <- function(m) {
          m %*% m
        }
        show(square(x))
        show(tf$Session()$run(x))
        show(x + diag(2))
        show(x + diag(2))"""
    lines = printed(rscript(code, tmp_path))
    places = [line.partition("The op was made at ")[2].partition(". ")[0].rstrip(".") for line in lines]
    repeated = "the call `x + diag(2)` (script.R, line 10 or 11)"
    assert list(filter(None, places)) == ["script.R, line 6", "script.R, line 4", repeated, repeated]


def test_eager_tensors_have_values_and_gradients(tmp_path):
    code = """library(rtensor)
        tf$enable_eager_execution()
        v <- tf$Variable(c(1, 2))
        with(tf$GradientTape() %as% tape, loss <- sum(v^2))
        cat(as.double(loss), as.integer(tape$gradient(loss, v)), as.logical(v > 1), dim(as.matrix(v)), length(v))"""
    assert printed(rscript(code, tmp_path)) == ["5 2 4 FALSE TRUE 2 1 2"]
