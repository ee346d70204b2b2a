# R functions that the engine calls, such as that of a `py_func`.
#
# R must never jump over Python's frames, or the process crashes. Yet `tryCatch(sess$run(...), warning = ...)` would
# do so at the first warning. So errors and interrupts go back as values, warnings and messages are held until the
# engine has answered, and any other jump becomes an error.

write_function <- function(fun) {
  force(fun)
  relay <- function(positional, named) {
    answer <- list("error", "An R function that the engine calls must return, or stop().", NULL)
    on.exit(return(answer)) # this ends a jump that is under way
    answer <- tryCatch(
      withCallingHandlers(
        write_value(do.call(fun, c(read_result(positional), read_result(named)), quote = TRUE)),
        warning = function(condition) hold(condition, "muffleWarning"),
        message = function(condition) hold(condition, "muffleMessage")
      ),
      error = function(error) list("error", conditionMessage(error), list2env(list(condition = error))),
      interrupt = function(condition) list("interrupt")
    )
  }
  list("function", relay)
}

hold <- function(condition, restart) {
  bridge$held[[length(bridge$held) + 1L]] <- condition
  tryInvokeRestart(restart)
}

signal_held <- function() {
  conditions <- bridge$held
  bridge$held <- NULL
  for (condition in conditions) {
    if (inherits(condition, "warning")) warning(condition) else message(condition)
  }
}
