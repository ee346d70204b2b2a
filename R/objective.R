#' A loss as an objective for R's optimisers and samplers
#'
#' Turns a loss, such as a negative log-likelihood, into functions of one numeric vector, for [fit_objective()],
#' [stats::optim()], [stats::nlminb()] and samplers. They are compiled. The value and the gradient come from one run, so
#' `gr(par)` after `fn(par)` costs nothing.
#'
#' The loss is an R function of a named list, which is traced once, or a tensor of a graph. The vector holds each
#' parameter in turn, by columns, as [unlist()] does. The data, and any other variable that the loss reads, are taken
#' once, by this call.
#'
#' Where the model is undefined, as when a matrix is singular or has no Cholesky factor, the functions give `NaN`.
#' An objective works after [saveRDS()] and on a PSOCK worker, unless its session is on a cluster.
#'
#' The functions compute in float64, whatever the graph's float dtypes, on data and constants with all the digits that
#' R gave. Only random ops, readers, datasets, Python functions and the few ops that exist in float32 alone keep their
#' dtype. So does the value of a variable, unless it is still its initial constant.
#'
#' @section Random effects:
#' The parameters in `random` are integrated out of `exp(-loss)` by Laplace's approximation, so the loss must include
#' their density. `par` holds the other parameters. `gr` is the exact gradient of the approximation, and `he` its
#' central differences. `fn` is `NaN` where the random effects have no mode. Naming the coefficients of a linear mixed
#' model too gives the restricted likelihood (REML).
#'
#' @param loss An R function of a named list that returns one number, or a tensor that holds one.
#' @param variables For a tensor, the variables to optimise: by default, the trainable ones that it reads. For a
#'   function, `start`.
#' @param feed_dict A tensor's data, from [dict()].
#' @param session Where the variables have their values. Without one, or the default session, they have their initial
#'   values.
#' @param random The names of the parameters that are random effects. For a tensor, the variables themselves will do.
#' @param start For a function, the named list of starting values.
#' @return A list of class `rtensor_objective`:
#' * `par`, the starting values as one named vector;
#' * `fn`, `gr` and `he`, which give the loss, its gradient and its Hessian at such a vector, and change no variable;
#' * for a tensor, `assign(par, session)`, which sets the variables in a session, and the random ones to their mode.
#' @examplesIf rtensor_available()
#' nll <- function(p) {
#'   eta <- p$mean + p$u[InsectSprays$spray]
#'   -sum(dpois(InsectSprays$count, exp(eta), log = TRUE)) - sum(dnorm(p$u, 0, exp(p$log_sd), log = TRUE))
#' }
#' objective <- as_objective(nll, list(mean = 0, log_sd = 0, u = numeric(6)), random = "u")
#' fit <- fit_objective(objective)
#' summary(fit)
#'
#' # A sampler takes the same objective: here random-walk Metropolis, with flat priors.
#' if (requireNamespace("mcmc", quietly = TRUE)) {
#'   chain <- mcmc::metrop(function(par) -objective$fn(par), coef(fit), 2000, scale = 1.7 * t(chol(vcov(fit))))
#'   apply(chain$batch, 2, quantile, c(0.025, 0.5, 0.975))
#' }
#'
#' # A loss in a graph
#' x <- tf$placeholder(tf$float64, shape(NULL))
#' mu <- tf$Variable(0, dtype = tf$float64, name = "mu")
#' log_sd <- tf$Variable(1, dtype = tf$float64, name = "log_sd")
#' loss <- sum(log_sd + ((x - mu) / exp(log_sd))^2 / 2)
#' objective <- as_objective(loss, list(mu, log_sd), dict(x = mtcars$mpg))
#' nlminb(objective$par, objective$fn, objective$gr, objective$he)$par
#' @export
as_objective <- function(loss, variables = NULL, feed_dict = NULL, session = NULL, random = NULL, start = NULL) {
  if (is.function(loss)) {
    if (!is.null(feed_dict %||% session) || !is.null(start) && !is.null(variables)) {
      stop_rtensor("A function takes only its starting values and `random = `. It finds its data as in any other call.")
    }
    return(traced_objective(loss, start %||% variables, random, sys.call()))
  }
  if (!is.null(start)) {
    stop_rtensor("`start` is for a function. A tensor starts from the values of its variables.")
  }
  listed <- function(x) if (is_tensor(x)) list(x) else unname(x)
  parts <- ask("variable_objective", list(
    loss, listed(variables), as_feed(feed_dict, parent.frame()), session, as.list(listed(random))
  ))
  layout <- parameter_layout(parts[[3L]], unlist(parts[[4L]]), sys.call())
  names(layout$point) <- parts[[5L]]
  objective <- new_objective(parts[[1L]], layout)
  objective$assign <- assigner(objective, parts[[2L]])
  objective
}

traced_objective <- function(f, start, random, call) {
  check_start(start, call)
  layout <- parameter_layout(start, random, call)
  traced <- trace_in_pieces(f, start, layout$is_random, call)
  if (length(traced$result) != 1L) {
    stop_rtensor("The function must return one number, not ", length(traced$result), ". Sum them.", call = call)
  }
  engine <- ask("traced_objective", list(traced$result, traced$pieces, traced$effects, array(layout$point)), call)
  new_objective(engine, layout)
}

# Each run of random effects, or of other parameters, is a tensor of its own, so that derivatives can keep them apart.
trace_in_pieces <- function(f, start, is_random, call) {
  runs <- rle(is_random)
  pieces <- with(tf$Graph()$as_default(), lapply(runs$lengths, function(size) tf$placeholder(tf$float64, shape(size))))
  result <- trace_function(f, start, pieces, call, may_loop = !any(is_random))
  list(result = result, pieces = pieces, effects = pieces[runs$values])
}

# `point` has all the starting values. For each, `owners` has its name in the list.
parameter_layout <- function(start, random, call) {
  if (!is.null(random) && !(is.character(random) && all(random %in% names(start)))) {
    stop_rtensor("`random` must have names of parameters: ", toString(names(start), width = 200L), ".", call = call)
  }
  point <- unlist(start)
  storage.mode(point) <- "double"
  owners <- rep(names(start), vapply(start, function(x) length(unlist(x, use.names = FALSE)), 0L))
  list(start = start, point = point, owners = owners, is_random = owners %in% random)
}

new_objective <- function(engine, layout) {
  functions <- if (any(layout$is_random)) marginal_functions(engine, layout) else joint_functions(engine, layout$point)
  structure(
    c(list(par = layout$point[!layout$is_random]), functions[c("fn", "gr", "he")]),
    class = "rtensor_objective", layout = layout, marginal = functions$marginal
  )
}

joint_functions <- function(engine, point) {
  force(engine)
  labels <- names(point)
  size <- length(point)
  last_par <- NULL
  value <- NULL
  gradient <- NULL
  evaluate <- function(par) {
    if (length(par) != size) check_length(par, size)
    results <- ask_numbers(engine, "evaluate", size + 1L, par)
    value <<- results[[1L]]
    gradient <<- `names<-`(results[-1L], labels)
    last_par <<- par + 0 # a copy: samplers written in C overwrite their vector
  }
  list(
    fn = function(par) {
      if (is.null(par) || !identical(par, last_par)) evaluate(par)
      value
    },
    gr = function(par) {
      if (is.null(par) || !identical(par, last_par)) evaluate(par)
      gradient
    },
    he = function(par) {
      check_length(par, size)
      matrix(ask_numbers(engine, "hessian", size^2, par), size, dimnames = list(labels, labels))
    }
  )
}

marginal_functions <- function(engine, layout) {
  force(engine)
  labels <- names(layout$point)[!layout$is_random]
  # The factors and the modes are not saved with the objective. They are made again at its next use.
  held <- NULL
  marginal <- function() {
    if (is.null(.Call(C_unsaved_value, held))) {
      held <<- .Call(C_unsaved, parent.env(environment()), laplace(engine, layout$point, layout$is_random))
    }
    .Call(C_unsaved_value, held)
  }
  marginal()
  list(
    fn = function(par) marginal()$value(par),
    gr = function(par) `names<-`(marginal()$gradient(par), labels),
    he = function(par) {
      check_length(par, length(labels))
      `dimnames<-`(differenced_hessian(marginal()$gradient, par), list(labels, labels))
    },
    marginal = marginal
  )
}

assigner <- function(objective, variables) {
  force(objective)
  force(variables)
  function(par, session = NULL) {
    start <- attr(objective, "layout")$start
    ask("assign_variables", list(variables, start, array(point_at(objective, par)), session))
  }
}

check_length <- function(par, size) {
  if (length(par) != size) {
    stop_rtensor("The objective has ", size, " parameters, but got ", length(par), ".", call = NULL)
  }
}

has_random_effects <- function(objective) !is.null(attr(objective, "marginal"))

marginal_of <- function(objective) attr(objective, "marginal")()

# All parameters, with the random effects at their mode.
point_at <- function(objective, par) {
  check_length(par, length(objective$par))
  if (has_random_effects(objective)) marginal_of(objective)$point(par) else as.double(par)
}

parameters_at <- function(objective, par) with_numbers(attr(objective, "layout")$start, point_at(objective, par))

#' @export
print.rtensor_objective <- function(x, ...) {
  count <- sum(attr(x, "layout")$is_random)
  writeLines(paste0(
    "An objective, with ", toString(setdiff(names(x), "par")),
    if (count > 0L) paste(", that integrates out", count, "random effects"), ". It starts at:"
  ))
  print(x$par, ...)
  invisible(x)
}
