test_that("plot() draws a graph, or what a tensor needs, to a depth", {
  sess <- local_session()
  withr::local_pdf(NULL)
  x <- tf$placeholder(tf$float32, name = "x")
  with(tf$name_scope("layer"), y <- tf$multiply(x, tf$Variable(1, name = "w"), name = "y"))
  tf$constant(1, name = "aside")
  expect_identical(plot(sess)[c("label", "kind")], data.frame(
    label = c("x", "layer", "aside"), kind = c("input", "scope", "constant")
  ))
  expect_identical(plot(sess$graph), plot(sess))
  expect_identical(plot(y, depth = 2)$label, c("x", "layer/w", "layer/y"))
  expect_error(plot(tf$Graph()), "empty")
  expect_error(plot(tf$float32), "draws a graph", class = "TypeError")
})
