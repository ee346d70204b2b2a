# A copy through R's serialisation, as a process that has never seen these objects would read it.
forget_graphs <- function() import("rtensor._rbridge.snapshots")$`_histories`$clear()

copy_of <- function(x) {
  bytes <- serialize(x, NULL)
  forget_graphs()
  unserialize(bytes)
}

test_that("a session keeps the values of its save, has its own graph, and trains on", {
  sess <- local_session()
  x <- tf$placeholder(tf$float32, shape(NULL), name = "x")
  w <- tf$Variable(1, name = "w")
  loss <- sum((w * x - 6)^2)
  step <- tf$train$AdamOptimizer(0.1)$minimize(loss)
  sess$run(tf$global_variables_initializer())
  sess$run(step, dict(x = 2))
  copy <- copy_of(list(sess = sess, x = x, w = w, loss = loss, step = step, feed = dict(x = 2)))
  saved <- sess$run(w)
  sess$run(step, dict(x = 2))

  expect_identical(copy$sess$run(copy$w), saved)
  copy$sess$run(copy$step, copy$feed)
  expect_identical(copy$sess$run(copy$w), sess$run(w))
  expect_false(copy$sess$graph == sess$graph)
  expect_identical(dim(copy$x), list(NULL))
  copy$sess$run(copy$w$assign(1))
  copy$sess$run(tf$train$GradientDescentOptimizer(0.125)$minimize(copy$loss), copy$feed)
  expect_identical(copy$sess$run(2 * copy$w), 6)
})

test_that("values are exact, a seeded stream goes on, and what was uninitialised stays so", {
  sess <- local_session()
  large <- tf$Variable(integer64(1L, 2^22))
  text <- tf$Variable(c("caf\u00e9", ""))
  unset <- tf$Variable(0)
  noise <- tf$random_uniform(2, seed = 1)
  doubled <- tf$while_loop(function(i) i < 100, function(i) i * 2, list(tf$constant(1)))
  sess$run(list(large$initializer, text$initializer, noise))
  fetches <- list(large %% 2L, text, noise, doubled)
  copy <- copy_of(list(sess, fetches, unset))
  expect_identical(copy[[1L]]$run(copy[[2L]]), sess$run(fetches))
  expect_error(copy[[1L]]$run(copy[[3L]]), class = "FailedPreconditionError")
})

test_that("all handles to a session or a graph lead to one copy, which a file holds once", {
  sess <- local_session()
  count <- tf$Variable(0L)
  tensors <- lapply(1:20, `+`, tf$constant(array(stats::runif(1e5))))
  sess$run(count$initializer)
  objects <- list(run = sess$run, sess = with(sess$as_default(), tf$get_default_session()), count = count)
  expect_lt(length(serialize(list(objects, tensors), NULL)), 1.2 * 8e5)
  copy <- copy_of(objects)
  copy$run(copy$count$assign_add(1))
  expect_identical(copy$sess$run(copy$count), 1L)
})

test_that("a copy can be saved again, used or not", {
  sess <- local_session()
  count <- tf$Variable(0L)
  sess$run(count$initializer)
  copy <- copy_of(list(used = sess, unused = with(sess$as_default(), tf$get_default_session()), count = count))
  copy$used$run(copy$count$assign_add(5))
  again <- copy_of(copy)
  expect_identical(again$unused$run(again$count), 5L)
})

test_that("objects that were saved apart, while their graph grew, meet in one graph", {
  sess <- local_session()
  x <- tf$placeholder(tf$float32)
  w <- tf$Variable(2)
  early <- serialize(list(x = x, w = w), NULL)
  y <- x * w + tf$Variable(w + 1)
  step <- tf$train$GradientDescentOptimizer(1)$minimize(y)
  sess$run(tf$global_variables_initializer())
  late <- serialize(list(sess = sess, y = y, step = step), NULL)
  for (order in list(c(early = 1L, late = 2L), c(late = 2L, early = 1L))) {
    forget_graphs()
    parts <- unlist(lapply(list(early, late)[order], unserialize))
    lapply(parts, format)
    with(parts, sess$run(step, dict(x = 1)))
    expect_identical(with(parts, sess$run(list(w, y), dict(x = 10))), list(1, 12))
    expect_length(parts$sess$graph$get_collection("variables"), 2L)
  }
})

test_that("dtypes, shapes, functions and savers are saved too", {
  sess <- local_session()
  w <- tf$Variable(3)
  sess$run(w$initializer)
  unknown <- tf$placeholder(tf$int8, shape(NULL, 2))
  copy <- copy_of(list(
    tf = tf, relu = tf$nn$relu, dtype = unknown$dtype, shape = unknown$shape, sess = sess, saver = tf$train$Saver()
  ))
  expect_identical(run(copy$tf$cast(copy$relu(2), copy$dtype)), 2L)
  expect_identical(copy$shape$as_list(), list(NULL, 2L))
  path <- copy$saver$save(copy$sess, file.path(withr::local_tempdir(), "model"))
  expect_identical(tf$train$load_variable(path, "Variable"), 3)
})

test_that("what cannot come back says why, and spoils nothing else", {
  local_session()
  copy <- copy_of(list(optimizer = tf$train$AdamOptimizer(), x = tf$constant(1), later = tf$constant(2)))
  expect_error(copy$optimizer$minimize(copy$x), "AdamOptimizer cannot be saved", class = "TypeError")
  expect_identical(tf$Session(graph = copy$x$graph)$run(copy$x), 1)
  assign("record", list(format = 2L), copy$later)
  expect_error(copy$later + 1, "format 2, which needs a later rtensor")
})

test_that("a file of format 1 still runs", {
  model <- readRDS(test_path("fixtures", "format-1.rds"))
  model$sess$run(model$step, with(model, dict(x = 1)))
  expect_identical(model$sess$run(model$w), array(c(-1, 0)))
})
