test_that("the first vignette knits, with the tutorial's results and the engine's dtypes", {
  local_session()
  folder <- withr::local_tempdir()
  file.copy(test_path("..", "..", "vignettes", "basic-operations.Rmd"), folder)
  page <- rmarkdown::render(file.path(folder, "basic-operations.Rmd"), envir = new.env(), quiet = TRUE, clean = FALSE)
  expect_true(file.exists(page))
  text <- gsub(" +", " ", readLines(file.path(folder, "basic-operations.knit.md")))
  expect_identical(grep("#> [1]", text, fixed = TRUE, value = TRUE), c(
    '#> [1] "Addition with constants: 5"',
    '#> [1] "Multiplication with constants: 6"',
    '#> [1] "Addition with variables: 5"',
    '#> [1] "Multiplication with variables: 6"',
    '#> [1] "Matrix Multiplication: 12.000000"'
  ))
  dtypes <- import("rtensor._engine.core.dtypes")$TABLE
  rows <- vapply(dtypes, function(dtype) sprintf("|%s |%s |", dtype$name, dtype$`_r_type`), "")
  expect_contains(gsub(" ", "", text), gsub(" ", "", rows))
})
