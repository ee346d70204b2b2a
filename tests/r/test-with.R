test_that("with() runs in the caller's frame and gives the block's value", {
  local_session()
  value <- with(tf$Session() %as% sess, {
    three <- tf$constant(3)
    three$eval()
  })
  expect_identical(value, 3)
  expect_error(sess$run(three), "closed Session")
})

test_that("`%as%` names what the context gives", {
  local_session()
  with(tf$name_scope("layer") %as% scope, x <- tf$constant(1))
  expect_identical(c(scope, x$name), c("layer/", "layer/Const:0"))
})

test_that("the context is left however the block ends", {
  local_session()
  expect_error(with(tf$name_scope("a"), stop("from R")), "from R", class = "simpleError")
  expect_error(with(tf$name_scope("b"), tf$zeros(-1)), class = "ValueError")
  expect_identical((function() with(tf$name_scope("c"), return("early")))(), "early")
  expect_identical(tf$constant(1)$name, "Const:0")
})
