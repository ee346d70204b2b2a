"""`rtensor run script.R`, and the same switch from inside R."""

import sys

from rtensor._dropin.r_scripts import run_r_script
from support.rscript import EXAMPLE, FIVE_LINES, launch, printed, rscript


def run(code, folder, *arguments, **options):
    (folder / "old script.R").write_text(code)
    return launch([sys.executable, "-m", "rtensor", "run", "old script.R", *arguments], folder, **options)


def test_a_script_for_the_tensorflow_package_runs_unchanged(tmp_path):
    opening = 'stopifnot("tensorflow" %in% rownames(installed.packages())); library(tensorflow)'
    code = EXAMPLE.replace("library(rtensor)", opening).replace("tf$", "tensorflow::tf$")
    assert printed(run(code, tmp_path)) == FIVE_LINES


def test_arguments_input_and_status_pass_through(tmp_path):
    code = 'writeLines(c(commandArgs(TRUE), readLines("stdin"))); quit(status = 7)'
    process = run(code, tmp_path, "--rate=0.1", "two words", stdin="typed\n")
    assert (process.returncode, process.stdout.splitlines()) == (7, ["--rate=0.1", "two words", "typed"])


def test_the_users_start_up_files_run_but_cannot_undo_the_drop_in(tmp_path):
    (tmp_path / ".Renviron").write_text("RETICULATE_PYTHON=/no/such/python\n")
    (tmp_path / ".Rprofile").write_text('greeting <- "hello"\n')
    (tmp_path / "child.R").write_text("cat(tensorflow::tf$VERSION)")
    code = """writeLines(c(greeting, reticulate::import("tensorflow")$VERSION))
        unlink(".Renviron")
        system2("Rscript", "child.R")"""
    assert printed(run(code, tmp_path)) == ["hello", "1.15.5", "1.15.5"]


def test_one_call_switches_a_running_r(tmp_path):
    code = """sess <- rtensor::tf$Session()
        rtensor::use_as_tensorflow()
        library(tensorflow)
        print(sess$run(tf$constant(2) + reticulate::import("tensorflow")$constant(3)))"""
    assert printed(rscript(code, tmp_path)) == ["[1] 5"]


def test_every_way_to_tf_gives_the_same_module_and_the_old_meanings(tmp_path):
    code = """early <- reticulate::import("tensorflow", delay_load = TRUE)
        library(tensorflow)
        other <- reticulate::import("tensorflow")
        main <- reticulate::py_run_string("import tensorflow as tf; v = tf.constant([10, 20, 30])")
        values <- c(10, 20, 30)
        sess <- other$Session()
        for (v in list(other$constant(values), other$math$abs(values), early$constant(values), main$v)) {
          cat(sess$run(v[1]), sess$run(v[[1]]), suppressWarnings(sess$run(v[-1])), "")
        }
        tf$helper <- tf$square
        cat(sess$run(other$helper(3)), "")
        other$helper <- other$sqrt
        cat(sess$run(tf$helper(4)), sess$run(other$helper(9)))"""
    assert printed(run(code, tmp_path)) == ["10 20 30 " * 4 + "9 2 3"]


def test_a_package_that_depends_on_tensorflow_is_installed_once_and_loaded_later(tmp_path):
    files = {
        "user/DESCRIPTION": "Package: user\nVersion: 1.0\nImports: tensorflow (>= 1.13.0)\n",
        "user/NAMESPACE": "importFrom(tensorflow, tf)\nexport(last)\n",
        "user/R/last.R": "last <- function(x) tf$Session()$run(suppressWarnings(tf$constant(x)[-1]))\n",
        "taken/tensorflow/DESCRIPTION": "Package: tensorflow\nTitle: The real one\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "my library").mkdir()
    set_up = """.libPaths(c("my library", .libPaths()))
        cat(tryCatch(rtensor::install_as_tensorflow("taken"), error = conditionMessage))
        rtensor::install_as_tensorflow()
        install.packages("user", repos = NULL, type = "source", quiet = TRUE)"""
    assert "The real tensorflow package is in taken" in printed(rscript(set_up, tmp_path))[0]
    later = """.libPaths(c("my library", .libPaths()))
        cat(user::last(c(10, 20, 30)), reticulate::import("tensorflow")$VERSION, basename(.libPaths()[[1]]), "")
        cat(class(tensorflow::tf$MetaGraphDef())[2:3])"""
    classes = "tensorflow.core.protobuf.meta_graph_pb2.MetaGraphDef google.protobuf.message.Message"
    assert printed(rscript(later, tmp_path)) == [f"30 1.15.5 my library {classes}"]


def test_a_missing_r_is_explained(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    assert run_r_script("script.R", []) == 1
    assert "Rscript is not on the PATH" in capsys.readouterr().err


def test_keras_reaches_a_package_as_reticulates_objects_with_their_old_classes(tmp_path):
    code = """library(tensorflow)
        cat(class(reticulate::import("keras")$Sequential())[[1]], "")
        keras <- reticulate::import("tensorflow.python.keras")
        reticulate::py_run_string("from tensorflow.python.keras.layers import Wrapper")
        model <- keras$models$Sequential(list(keras$layers$Dense(1L, input_shape = list(2L))))
        cat(keras$`__version__`, class(model)[[1]], class(model$layers[[1]])[[1]], inherits(model, "rtensor_handle"))
        for (x in list(model, tf$keras$Sequential())) cat("", inherits(x, "keras.engine.training.Model"))"""
    sequential, dense = "keras.engine.sequential.Sequential", "keras.layers.core.Dense"
    assert printed(run(code, tmp_path)) == [f"{sequential} 2.2.4-tf {sequential} {dense} FALSE TRUE TRUE"]
