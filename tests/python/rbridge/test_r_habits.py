"""R's habits, where they need a process of their own."""

import sys

import pytest

from support.rscript import launch, printed, rscript


def test_a_seed_that_is_set_before_python_starts_makes_a_run_repeat(tmp_path):
    code = """library(rtensor)
        set.seed(as.integer(Sys.getenv("SEED")))
        cat(tf$Session()$run(tf$random_normal(2)), "\\n")
        set.seed(1)
        cat(tf$Session()$run(tf$random_normal(2)), "\\n")"""
    first, second = (printed(rscript(code, tmp_path, SEED=seed)) for seed in "12")
    assert first[0] == first[1] == second[1] != second[0]


def test_ctrl_c_stops_a_long_run_and_the_session_goes_on(tmp_path):
    code = """library(rtensor)
        count <- tf$Variable(0, dtype = tf$float64)
        endless <- tf$while_loop(function(x) x >= 0, function(x) x + 1, list(count))
        sess <- tf$Session()
        sess$run(count$initializer)
        interrupted <- function(code) {
          system2("sh", c("-c", shQuote(paste("sleep 1; kill -INT", Sys.getpid()))), wait = FALSE)
          tryCatch(code, interrupt = function(condition) TRUE)
        }
        cat(interrupted(sess$run(endless)), sess$run(count), "")
        cat(interrupted(train_steps(sess, count$assign_add(1), 1e9, progress = FALSE)), sess$run(count) >= 0)"""
    assert printed(rscript(code, tmp_path)) == ["TRUE 0 TRUE TRUE"]


def test_an_optimiser_trains_in_eager_mode(tmp_path):
    code = """library(rtensor)
        tfe_enable_eager_execution()
        w <- tf$Variable(c(0, 0))
        loss <- function() sum((w - c(2, 4))^2)
        optimizer <- tf$train$GradientDescentOptimizer(0.25)
        optimizer$minimize(loss, var_list = list(w))
        with(tf$GradientTape() %as% tape, value <- loss())
        optimizer$apply_gradients(Map(list, tape$gradient(value, list(w)), list(w)))
        cat("\\n", as.double(w))"""
    assert printed(rscript(code, tmp_path))[-1] == " 1.5 3"


def test_flags_come_from_the_command_line(tmp_path):
    (tmp_path / "new.R").write_text('cat(rtensor::flags(rtensor::flag_integer("steps", 1, "How many."))$steps)')
    assert printed(launch(["Rscript", "new.R", "--steps=3"], tmp_path)) == ["3"]
    assert printed(launch(["Rscript", "new.R", "--help"], tmp_path))[1] == "  --steps (integer, default 1) How many."


def test_flags_of_the_oldest_scripts_come_from_the_command_line(tmp_path):
    (tmp_path / "old.R").write_text("""library(tensorflow)
        flags <- tf$app$flags
        flags$DEFINE_integer("steps", 1, "How many.")
        flags$DEFINE_float("rate", 0.5, "How fast.")
        FLAGS <- parse_flags()
        cat(FLAGS$steps, FLAGS$rate, flags$FLAGS$steps)""")
    assert printed(launch([sys.executable, "-m", "rtensor", "run", "old.R", "--steps", "3"], tmp_path)) == ["3 0.5 3"]


def test_a_saved_session_works_in_a_new_process_and_on_workers(tmp_path):
    saving = """library(rtensor)
        x <- tf$placeholder(tf$float32)
        w <- tf$Variable(3)
        y <- x * w
        sess <- tf$Session()
        sess$run(w$initializer)
        fields <- list(sess = NULL, x = NULL, y = NULL, predict = function(value) {
          x <- self$x
          self$sess$run(self$y, rtensor::dict(x = value))
        })
        model <- R6::R6Class(public = fields)$new()
        for (name in c("sess", "x", "y")) model[[name]] <- get(name)
        saveRDS(model, "model.rds")
        save.image()
        workers <- parallel::makePSOCKcluster(1, master = "127.0.0.1")
        parallel::clusterExport(workers, c("sess", "x", "y"))
        cat(parallel::parSapply(workers, 1:2, function(i) sess$run(y, rtensor::dict(x = i))))
        parallel::stopCluster(workers)"""
    assert printed(rscript(saving, tmp_path)) == ["3 6"]
    reading = 'load(".RData"); cat(readRDS("model.rds")$predict(2), sess$run(y + 1, rtensor::dict(x = 4)))'
    assert printed(rscript(reading, tmp_path)) == ["6 13"]


@pytest.mark.skipif(sys.platform != "linux", reason="It reads the peak of memory from /proc.")
def test_a_long_vector_is_fed_with_one_copy(tmp_path):
    code = """library(rtensor)
        megabytes <- function(field) as.double(sub("kB", "", read.dcf("/proc/self/status", field))) / 2^10
        sess <- tf$Session()
        for (value in list(0.5, 1L, TRUE)) {
          x <- tf$placeholder(tf$float32)
          largest <- max(x)
          sess$run(largest, dict(x = 1))
          values <- rep(value, 50 * 2^18)
          gc()
          cat("5", file = "/proc/self/clear_refs")
          before <- megabytes("VmRSS")
          cat(sess$run(largest, dict(x = values)), megabytes("VmHWM") - before < 80, "")
        }"""
    assert printed(rscript(code, tmp_path)) == ["0.5 TRUE 1 TRUE 1 TRUE "]


def test_knitrs_cache_brings_a_session_back(tmp_path):
    chunks = {
        "cache = TRUE": "x <- tf$placeholder(tf$float32)",
        "cache = 3": "w <- tf$Variable(3); y <- x * w; sess <- tf$Session(); sess$run(w$initializer)",
        "cache = FALSE": "invisible(dim(x)); writeLines(format(sess$run(y, dict(x = 2))), 'result')",
    }
    (tmp_path / "report.Rmd").write_text("".join(f"```{{r, {key}}}\n{code}\n```\n" for key, code in chunks.items()))
    code = """library(rtensor)
        invisible(knitr::knit("report.Rmd", quiet = TRUE))
        cat(readLines("result"), length(tf$get_default_graph()$get_operations()) > 0)"""
    assert [printed(rscript(code, tmp_path)) for _ in range(2)] == [["6 TRUE"], ["6 FALSE"]]


def test_eager_values_are_saved(tmp_path):
    code = """library(rtensor)
        tfe_enable_eager_execution()
        v <- tf$Variable(1:2, name = "v")
        copy <- unserialize(serialize(list(v, v * 2), NULL))
        invisible(v$assign(0:1))
        cat(as.integer(copy[[1]]$assign_add(copy[[2]])), copy[[1]]$name)"""
    assert printed(rscript(code, tmp_path)) == ["3 6 v:0"]
