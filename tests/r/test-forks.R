skip_on_os("windows")

# The value of `code` in each of two forked children. A child that hangs gives NULL.
in_children <- function(code) {
  code <- substitute(code)
  frame <- parent.frame()
  jobs <- lapply(1:2, function(child) parallel::mcparallel(eval(code, list(child = child), frame)))
  lapply(jobs, function(job) {
    parallel::mccollect(job, wait = FALSE, timeout = 60)[[1L]] %||% {
      tools::pskill(job$pid, tools::SIGKILL)
      NULL
    }
  })
}

test_that("a child runs its parent's session or its own, and keeps its writes", {
  sess <- local_session()
  count <- tf$Variable(10L)
  sess$run(count$initializer)
  results <- parallel::mclapply(1:2, function(i) c(sess$run(count$assign_add(i)), run(tf$constant(i))), mc.cores = 2L)
  expect_identical(results, list(c(11L, 1L), c(12L, 2L)))
  expect_identical(sess$run(count), 10L)
})

test_that("a child runs and compiles plans after its parent has used threads", {
  numpy_session <- local_session()
  sess <- tf$Session(config = tf$ConfigProto(intra_op_parallelism_threads = 2))
  sess$`_state`$policy <- "always"
  x <- tf$placeholder(tf$float64)
  feed <- dict(x = matrix(0.5, 700, 700))
  total <- sum(x * x)
  product <- max(x %*% x)
  expect_identical(c(sess$run(total, feed), numpy_session$run(product, feed)), c(122500, 175))
  results <- in_children(c(sess$run(total, feed), numpy_session$run(product, feed), sess$run(sum(x + child), feed)))
  expect_identical(results, list(c(122500, 175, 735000), c(122500, 175, 1225000)))
})

test_that("a child is not held up by a Python thread that was in the middle of a run", {
  sess <- local_session()
  count <- tf$Variable(0L)
  sess$run(count$initializer)
  helpers <- reticulate::py_run_string(local = TRUE, convert = FALSE, "
def occupy(session, count):
    import threading, rtensor
    started, done = threading.Event(), threading.Event()
    def spin(value):
        started.set()
        while not done.is_set():
            pass
        return value
    update = count.assign(rtensor.py_func(spin, [count], count.dtype))
    threading.Thread(target=session.run, args=[update]).start()
    started.wait()
    return done
")
  step <- count$assign_add(1)
  done <- helpers$occupy(sess, count)
  withr::defer(done$set())
  expect_identical(in_children(sess$run(step)), list(1L, 1L))
})
