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
  assign("record", list(format = 3L), copy$later)
  expect_error(copy$later + 1, "format 3, which needs a later rtensor")
})

local_setting <- function(module, name, value, frame = parent.frame()) {
  module <- import(paste0("rtensor._rbridge.", module))
  before <- module[[name]]
  module[[name]] <- value
  withr::defer(module[[name]] <- before, frame)
}

test_that("variables and constants that no message could hold are saved in pieces", {
  local_setting("packing", "PIECE_BYTES", 64L)
  local_setting("snapshots", "LARGE_BYTES", 64L)
  sess <- local_session()
  values <- list(array(1:60 / 7, 3:5), matrix(strrep(letters, 1:26), 2), array(1:100 > 50))
  variables <- lapply(values, tf$Variable)
  limit <- tf$constant(1:50)
  loop <- tf$while_loop(function(i) i < sum(limit), function(i) i + 100L, list(0L))
  sess$run(tf$global_variables_initializer())
  copy <- copy_of(list(sess = sess, variables = variables, start = tf$global_variables_initializer(), loop = loop))
  expect_identical(copy$sess$run(copy$variables), values)
  fresh <- tf$Session(graph = copy$sess$graph)
  fresh$run(copy$start)
  expect_identical(fresh$run(list(copy$variables, copy$loop)), list(values, sess$run(loop)))
})

test_that("a save that would lose values fails", {
  local_session()
  tf$train$get_or_create_global_step()
  monitored <- tf$train$MonitoredSession()
  withr::defer(monitored$close())
  for (x in list(tf$caffe$Blob(2), monitored)) expect_error(serialize(x, NULL), "would be lost", class = "SaveError")
})

test_that("a save that fails has written every other object", {
  file <- withr::local_tempfile()
  saveRDS("earlier", file)
  failures <- 0L
  count <- function(error) failures <<- failures + 1L
  results <- list(tf$caffe$Blob(2), tf$caffe$Blob(3), history = c(3, 2, 1), dtype = tf$int8)
  try(withCallingHandlers(saveRDS(results, file), SaveError = count), silent = TRUE)
  expect_identical(failures, 1L)
  copy <- readRDS(file)
  expect_identical(list(copy$history, copy$dtype$name), list(c(3, 2, 1), "int8"))
  expect_error(copy[[1L]]$data, "could not be saved")

  list2env(list(saved_results = results), globalenv())
  withr::defer(rm("saved_results", envir = globalenv()))
  for (safe in c(TRUE, FALSE)) {
    folder <- withr::local_tempdir()
    expect_no_warning(expect_error(save.image(file.path(folder, "image"), safe = safe), class = "SaveError"))
    expect_identical(dir(folder), "image")
    load(file.path(folder, "image"), workspace <- new.env())
    expect_identical(workspace$saved_results$history, c(3, 2, 1))
  }
})

test_that("a graph that was read back still refuses two meanings in its runs", {
  sess <- local_session()
  x <- tf$placeholder(tf$float64, name = "x")
  fetches <- list(c(1, 2) - x, x[2], tf$cond(tf$constant(TRUE), function() x * c(1, 2), function() x))
  copy <- copy_of(copy_of(list(sess = sess, fetches = fetches)))
  expect_equal(unlist(copy$sess$run(copy$fetches, list("x:0" = c(5, 7)))), c(-4, -5, 7, 5, 14))
  for (fetch in copy$fetches) {
    expect_error(copy$sess$run(fetch, list("x:0" = diag(2))), "Write .*, or ", class = "InvalidArgumentError")
  }
})

test_that("a session keeps its tables, its queues and its place in a dataset", {
  sess <- local_session()
  table <- tf$contrib$lookup$index_table_from_tensor(c("a", "b"))
  queue <- tf$FIFOQueue(5L, list(tf$int32, tf$string))
  fetches <- list(
    table$lookup(tf$constant("b")), queue$dequeue(), tf$data$Dataset$range(9)$make_one_shot_iterator()$get_next()
  )
  sess$run(list(tf$tables_initializer(), queue$enqueue_many(list(1:3, c("x", "y", "z")))))
  sess$run(fetches)
  copy <- copy_of(copy_of(list(sess, fetches)))
  expect_identical(copy[[1L]]$run(copy[[2L]]), list(1, list(2L, "y"), 1))
  copy <- copy_of(copy)
  expect_identical(copy[[1L]]$run(copy[[2L]]), list(1, list(3L, "z"), 2))
})

test_that("a function that was not saved is never left out in silence", {
  local_session()
  w <- tf$Variable(1, constraint = function(x) tf$maximum(x, 0))
  halved <- tf$custom_gradient(function(x) tuple(tf$identity(x), function(slope) slope / 2))(w * 1)
  copy <- copy_of(list(w = w, halved = halved))
  expect_error(tf$train$GradientDescentOptimizer(1)$minimize(copy$w^2), "constraint is a function")
  expect_error(tf$gradients(copy$halved, copy$w), class = "LookupError")
})

test_that("a reader that was in a file does not skip the rest of it", {
  sess <- local_session()
  names <- tf$FIFOQueue(5L, tf$string, shapes = list(shape()))
  line <- tf$TextLineReader()$read(names)[[2L]]
  sess$run(names$enqueue_many(list(rep(withr::local_tempfile(lines = c("one", "two")), 2))))
  sess$run(line)
  copy <- copy_of(list(sess, line))
  expect_error(copy[[1L]]$run(copy[[2L]]), "middle of a file", class = "FailedPreconditionError")
})

test_that("a dtype or a function of tf is saved as its name, however much of tf has been used", {
  for (name in names(tf$nn)[1:60]) tf$nn[[name]]
  for (x in list(tf$float32, tf$nn$relu, tf$nn, tf)) {
    bytes <- serialize(x, NULL)
    expect_lt(length(bytes), 6000L)
    expect_length(grepRaw(dirname(system.file(package = "rtensor")), bytes, fixed = TRUE), 0L)
  }
})

test_that("a new process reads what is saved now, and files of each format", {
  sess <- local_session()
  x <- tf$placeholder(tf$float32)
  w <- tf$Variable(c(1, 2))
  doubled <- tf$data$Dataset$range(5)$map(function(i) i * 2)$make_one_shot_iterator()$get_next()
  loss <- sum(w * 0.1)
  sess$run(list(w$initializer, doubled))
  file <- withr::local_tempfile(fileext = ".rds")
  saveRDS(list(sess = sess, y = x * w, x = x, doubled = doubled, loss = loss, relu = tf$nn$relu, int = tf$int8), file)
  script <- withr::local_tempfile(lines = deparse(quote({
    files <- lapply(commandArgs(TRUE), readRDS)
    with(files[[1L]], cat(sess$run(relu(y), rtensor::dict(x = 3)), sess$run(doubled), int$name, ""))
    cat(rtensor::as_objective(files[[1L]]$loss)$fn(c(1, 0)) == 0.1, "")
    with(files[[2L]], cat(tf$Session()$run(tf$cast(relu(2), dtype)), nn$relu$`__name__`, ""))
    for (model in files[3:4]) {
      model$sess$run(model$step, with(model, rtensor::dict(x = 1)))
      cat(model$sess$run(model$w), "")
    }
  })))
  fixtures <- test_path("fixtures", c("format-1-names.rds", "format-1.rds", "format-2.rds"))
  output <- system2(file.path(R.home("bin"), "Rscript"), shQuote(c(script, file, fixtures)), stdout = TRUE)
  expect_identical(output, "3 6 2 int8 TRUE 2 relu -1 0 -1 0 ")
})
