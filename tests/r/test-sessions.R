test_that("a run computes with the values that it is fed", {
  sess <- local_session()
  a <- tf$placeholder(tf$int16)
  b <- tf$placeholder(tf$int16)
  expect_identical(sess$run(a * b, feed_dict = dict(a = 2, b = 3)), 6L)
})
