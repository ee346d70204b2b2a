"""R's habits, where they need a process of their own."""

import sys

from rscript import launch, printed, rscript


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
