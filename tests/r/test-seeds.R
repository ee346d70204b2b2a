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
