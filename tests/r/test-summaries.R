# The events of the one file in a folder.
events_in <- function(folder) {
  events <- tf$train$summary_iterator(list.files(folder, full.names = TRUE))
  found <- list()
  repeat {
    event <- tryCatch(events$`__next__`(), StopIteration = function(condition) NULL)
    if (is.null(event)) return(found)
    found <- c(found, list(event))
  }
}

test_that("a fetched summary reaches the file intact, as text or as raw bytes", {
  sess <- local_session()
  folder <- withr::local_tempdir()
  x <- tf$placeholder(tf$float32, shape())
  tf$summary$scalar("x", x, collections = "mine")
  merged <- tf$summary$merge_all("mine")
  writer <- tf$summary$FileWriter(folder, sess$graph)

  # The float32 nearest to the first has the bytes "AAAA"; the second has NULs.
  values <- c(12.078431, 1)
  fetched <- lapply(values, function(value) sess$run(merged, dict(x = value)))
  expect_identical(vapply(fetched, typeof, ""), c("character", "raw"))
  writer$add_summary(fetched[[1]], 10)
  writer$add_summary(fetched[[2]], 20L)
  writer$add_summary(tf$Summary(value = list(tf$Summary$Value(tag = "by hand", simple_value = 0.5))), 3e9)
  writer$close()

  events <- events_in(folder)[-(1:2)]
  expect_equal(vapply(events, function(event) as.numeric(event$step), 0), c(10, 20, 3e9))
  stored <- vapply(events, function(event) event$summary$value[[0]]$simple_value, 0)
  expect_equal(stored, c(values, 0.5), tolerance = 1e-7)
})
