#' A loss as an objective for R's optimisers
#'
#' Turns a loss into functions of one numeric vector, for [stats::optim()], [stats::nlminb()] and samplers. They are
#' compiled. The value and the gradient come from one run, so `gr(par)` after `fn(par)` costs nothing.
#'
#' The vector holds each variable in turn, by columns, as R stores an array. The data, and any other variable that the
#' loss reads, are taken once, by this call.
#'
#' The functions compute in float64, whatever the graph's float dtypes, on data and constants with all the digits that
#' R gave. Only random ops, readers, datasets, Python functions and the few ops that exist in float32 alone keep their
#' dtype. So does the value of a variable, unless it is still its initial constant.
#'
#' @param loss A tensor that holds one number, or an R function of a named list that gives one.
#' @param variables The variables to optimise. By default, the trainable ones that the loss reads. For a function, the
#'   list of starting values.
#' @param feed_dict The data, from [dict()].
#' @param session Where the variables have their values. Without one, or the default session, they have their initial
#'   values.
#' @return A list:
#' * `par`, the variables' values as one named vector;
#' * `fn`, `gr` and `he`, which give the loss, its gradient and its Hessian at such a vector, and change no variable;
#' * `assign(par, session)`, which sets the variables in a session.
#' @examplesIf rtensor_available()
#' x <- tf$placeholder(tf$float64, shape(NULL))
#' mu <- tf$Variable(0, dtype = tf$float64, name = "mu")
#' log_sd <- tf$Variable(1, dtype = tf$float64, name = "log_sd")
#' loss <- sum(log_sd + ((x - mu) / exp(log_sd))^2 / 2)
#'
#' objective <- as_objective(loss, list(mu, log_sd), dict(x = mtcars$mpg))
#' fit <- nlminb(objective$par, objective$fn, objective$gr, objective$he)
#' cbind(estimate = fit$par, se = sqrt(diag(solve(objective$he(fit$par)))))
#' @export
as_objective <- function(loss, variables = NULL, feed_dict = NULL, session = NULL) {
  if (is.function(loss)) {
    return(traced_objective(loss, variables, sys.call()))
  }
  variables <- if (is_tensor(variables)) list(variables) else unname(variables)
  objective <- ask("objective", list(loss, variables, as_feed(feed_dict, parent.frame()), session))
  labels <- objective$labels()
  last <- list()
  evaluate <- function(par) {
    if (!identical(par, last$par)) {
      last <<- list(par = par, results = c(objective$evaluate(as_parameters(par))))
    }
    last$results
  }
  list(
    par = stats::setNames(c(objective$start), labels),
    fn = function(par) evaluate(par)[[1L]],
    gr = function(par) stats::setNames(evaluate(par)[-1L], labels),
    he = function(par) `dimnames<-`(objective$hessian(as_parameters(par)), list(labels, labels)),
    assign = function(par, session = NULL) objective$assign(as_parameters(par), session)
  )
}

traced_objective <- function(f, start, call) {
  check_start(start, call)
  flat <- unlist(start)
  with(tf$Graph()$as_default(), parameters <- tf$Variable(array(as.double(flat))))
  objective <- as_objective(trace_function(f, start, parameters$value(), call), parameters)
  labels <- names(flat)
  list(
    par = stats::setNames(objective$par, labels),
    fn = objective$fn,
    gr = function(par) stats::setNames(objective$gr(par), labels),
    he = function(par) `dimnames<-`(objective$he(par), list(labels, labels))
  )
}

as_parameters <- function(par) array(as.double(par))
