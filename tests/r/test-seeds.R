test_that("set.seed() makes unseeded ops repeat", {
  local_session()
  noise <- tf$random_normal(3)
  draws <- function(seed) withr::with_seed(seed, list(run(noise), run(noise)))
  expect_identical(draws(1), draws(1))
  expect_length(unique(c(draws(1), draws(2))), 4L)
})

test_that("R's stream is untouched by seeded ops and by all else", {
  sess <- local_session()
  withr::local_seed(1)
  before <- .Random.seed
  sess$run(list(tf$random_normal(3, seed = 1), tf$constant(1) + 1))
  tf$set_random_seed(1)
  sess$run(tf$random_uniform(3))
  expect_identical(.Random.seed, before)
})

test_that("use_session_with_seed() seeds the graph, R and NumPy", {
  withr::local_preserve_seed()
  draws <- function() {
    sess <- use_session_with_seed(42, quiet = TRUE)
    c(sess$run(tf$random_uniform(1)), stats::runif(1L), import("numpy.random")$rand())
  }
  expect_identical(draws(), draws())
  expect_identical(tf$get_default_graph()$seed, 42L)
  expect_message(use_session_with_seed(7), "seed to 7")
})

test_that("set.seed() rules every unseeded source of randomness", {
  local_session()
  rows <- tf$data$Dataset$range(24L)
  first <- function(dataset) dataset$batch(24L)$make_one_shot_iterator()$get_next()
  sources <- list(
    shuffle = first(rows$shuffle(24L)),
    fused = first(rows$shuffle(24L)$`repeat`()),
    fixed = first(rows$shuffle(24L, reshuffle_each_iteration = FALSE)),
    map = first(rows$map(function(row) tf$random_normal(shape()))),
    shuffle_batch = tf$train$shuffle_batch(list(tf$range(24L)), 24L, 99L, 24L, enqueue_many = TRUE),
    producer = tf$train$range_input_producer(24L)$dequeue_many(24L),
    input_fn = tf$estimator$inputs$numpy_input_fn(dict(x = array(1:24)), shuffle = TRUE)()$x
  )
  draw <- function(source, seed) {
    sess <- tf$Session()
    tf$train$start_queue_runners(sess)
    withr::with_seed(seed, sess$run(source))
  }
  for (name in names(sources)) {
    expect_identical(draw(sources[[name]], 1), draw(sources[[name]], 1), label = name)
    expect_false(identical(draw(sources[[name]], 1), draw(sources[[name]], 2)), label = name)
  }
})

test_that("children of mclapply() go on with a shuffle in their own ways, which their seeds rule", {
  skip_on_os("windows")
  sess <- local_session()
  batch <- tf$data$Dataset$range(99L)$shuffle(99L)$batch(24L)$make_one_shot_iterator()$get_next()
  fetches <- list(batch, tf$random_normal(3))
  sess$run(fetches)
  in_children <- function(f) parallel::mclapply(1:2, function(child) f(), mc.cores = 2L)
  unseeded <- in_children(function() sess$run(fetches))
  expect_false(any(mapply(identical, unseeded[[1L]], unseeded[[2L]])))
  seeded <- in_children(function() withr::with_seed(1, sess$run(fetches)))
  expect_type(seeded[[1L]], "list")
  expect_identical(seeded[[1L]], seeded[[2L]])
})

test_that("children that Python forks do not all draw from R's generator", {
  skip_on_os("windows")
  local_session()
  helpers <- reticulate::py_run_string(local = TRUE, "
def in_child():
    import os, warnings, rtensor as tf
    reading, writing = os.pipe()
    with warnings.catch_warnings(action='ignore'):
        child = os.fork()
    if not child:
        os.write(writing, str(tf.Session().run(tf.random_normal([3]))).encode())
        os._exit(0)
    os.close(writing)
    os.waitpid(child, 0)
    with open(reading) as pipe:
        return pipe.read()
")
  withr::local_seed(1)
  expect_false(identical(helpers$in_child(), helpers$in_child()))
})
