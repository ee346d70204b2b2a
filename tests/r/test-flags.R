declared <- list(
  flag_numeric("learning_rate", 0.01), flag_integer("steps", 100), flag_string("name", "a"), flag_boolean("loud", FALSE)
)

test_that("a flag takes its type, and its value from the command line or its default", {
  expect_identical(
    flags(declared, arguments = character()),
    list(learning_rate = 0.01, steps = 100L, name = "a", loud = FALSE)
  )
  words <- c("data.csv", "--learning-rate", "-1e-3", "--loud", "--steps=1e3", "--name=007=x", "--args", "--other")
  expect_identical(
    do.call(flags, c(declared, list(arguments = words))),
    list(learning_rate = -0.001, steps = 1000L, name = "007=x", loud = TRUE)
  )
})

test_that("a wrong flag is named", {
  expect_error(flags(declared, arguments = "--step=3"), "Unknown flag: step")
  expect_error(flags(declared, arguments = "--steps=2.5"), "`steps` takes one integer")
  expect_error(flags(declared, arguments = "--loud=maybe"), "`loud` takes one boolean")
  expect_error(flags(declared[c(1L, 1L)]), "declared twice")
  expect_warning(flags(declared, file = "absent.yml", arguments = character()), "no file absent.yml")
})

test_that("a file comes between the defaults and the command line, and its sections inherit", {
  flat <- withr::local_tempfile(lines = c("steps: 5", "name: b"))
  expect_identical(flags(declared, file = flat, arguments = "--name=c")[2:3], list(steps = 5L, name = "c"))
  sections <- withr::local_tempfile(lines = c(
    "default: {steps: 5, name: b}", "long: {steps: 50, loud: no}", "noisy: {inherits: long, loud: yes}"
  ))
  expect_identical(
    parse_flags("noisy", sections, "--rate=0.5"),
    list(steps = 50L, name = "b", loud = TRUE, rate = 0.5)
  )
})

test_that("undeclared arguments are read as YAML, and never evaluated", {
  expect_identical(parse_arguments(c("--a-b", "1", "--c=[1.5, 2.5]", "--d")), list(a_b = 1L, c = c(1.5, 2.5), d = TRUE))
  expect_identical(suppressWarnings(parse_arguments("--a=!expr stop()")), list(a = "stop()"))
})
