#' Settings from the command line
#'
#' `flags()` declares a script's settings. Each takes its value from the command line (`--name=value` or
#' `--name value`), or else from the YAML file, or else from its default. A Boolean flag needs no value. `--help` lists
#' the flags and ends R.
#'
#' The file holds the values themselves, or a section of them for each configuration. A section inherits from those
#' that its `inherits` names, and from `default`. Reading it needs the yaml package.
#'
#' `parse_arguments()` and `parse_flags()` need no declarations, and read each value as YAML. If the script has defined
#' flags with `tf$app$flags`, `parse_flags()` sets and returns those.
#'
#' @param ... Flags, or one list of them.
#' @param config The section of the file to use.
#' @param file A YAML file, which need not exist unless it is given.
#' @param arguments The words of the command line.
#' @return A named list of values. Each `flag_*()` function gives a declaration, and `run_dir()` the working directory.
#' @examples
#' FLAGS <- flags(
#'   flag_numeric("learning_rate", 0.01, "The size of a step."),
#'   flag_integer("steps", 100),
#'   flag_string("log_dir", file.path(run_dir(), "logs")),
#'   flag_boolean("verbose", FALSE),
#'   arguments = c("--learning-rate=0.5", "--verbose")
#' )
#' FLAGS$learning_rate
#' @examplesIf requireNamespace("yaml", quietly = TRUE)
#' parse_arguments(c("--steps", "3"))
#' parse_flags(arguments = "--name=first")
#' @export
flags <- function(..., config = Sys.getenv("R_CONFIG_ACTIVE", unset = "default"), file = "flags.yml",
                  arguments = commandArgs(TRUE)) {
  declared <- if (...length() == 1L && !inherits(..1, "rtensor_flag")) ..1 else list(...)
  if (!all(vapply(declared, inherits, NA, "rtensor_flag"))) {
    stop_rtensor("Each flag must come from flag_numeric(), flag_integer(), flag_string() or flag_boolean().")
  }
  names(declared) <- vapply(declared, `[[`, "", "name")
  if (anyDuplicated(names(declared))) {
    stop_rtensor("The flag `", names(declared)[anyDuplicated(names(declared))], "` is declared twice.")
  }
  if ("--help" %in% arguments) {
    writeLines(c("Options:", vapply(declared, flag_help, "")))
    quit(save = "no")
  }
  given <- utils::modifyList(configured(file, config, !missing(file)), command_line(arguments))
  unknown <- setdiff(names(given), names(declared))
  if (length(unknown) > 0L && length(declared) > 0L) {
    stop_rtensor("Unknown flag: ", toString(unknown), ". The flags are ", toString(names(declared)), ".")
  }
  lapply(declared, function(flag) flag_value(flag, given[[flag$name]] %||% flag$default))
}

#' @rdname flags
#' @param name The flag's name. On the command line, `-` may stand for `_`.
#' @param default Its value if none is given.
#' @param description What `--help` says of it.
#' @export
flag_numeric <- function(name, default, description = NULL) new_flag(name, "numeric", default, description)

#' @rdname flags
#' @export
flag_integer <- function(name, default, description = NULL) new_flag(name, "integer", default, description)

#' @rdname flags
#' @export
flag_string <- function(name, default, description = NULL) new_flag(name, "string", default, description)

#' @rdname flags
#' @export
flag_boolean <- function(name, default, description = NULL) new_flag(name, "boolean", default, description)

new_flag <- function(name, type, default, description) {
  structure(list(name = name, type = type, default = default, description = description), class = "rtensor_flag")
}

flag_help <- function(flag) {
  paste0("  --", flag$name, " (", flag$type, ", default ", toString(flag$default), ") ", flag$description)
}

flag_value <- function(flag, given) {
  if (is.null(given) || identical(is.na(given), TRUE)) {
    return(given)
  }
  number <- suppressWarnings(as.double(unlist(given)))
  truth <- c(true = TRUE, t = TRUE, yes = TRUE, `1` = TRUE, false = FALSE, f = FALSE, no = FALSE, `0` = FALSE)
  value <- switch(flag$type,
    numeric = number,
    integer = if (is_whole(number)) as.integer(number),
    boolean = unname(truth[tolower(given)]),
    string = as.character(given)
  )
  if (length(value) != 1L || is.na(value)) {
    stop_rtensor("The flag `", flag$name, "` takes one ", flag$type, " value, not ", deparse1(given), ".", call = NULL)
  }
  value
}

#' @rdname flags
#' @export
parse_flags <- function(config = Sys.getenv("R_CONFIG_ACTIVE", unset = "default"), file = "flags.yml",
                        arguments = commandArgs(TRUE)) {
  defined <- if (!is.null(bridge$door)) ask("parse_flags", list(as.list(arguments)))
  if (identical(defined, "help")) {
    quit(save = "no")
  }
  invisible(utils::modifyList(configured(file, config, !missing(file)), defined %||% parse_arguments(arguments)))
}

#' @rdname flags
#' @export
parse_arguments <- function(arguments = NULL) {
  lapply(command_line(arguments %||% commandArgs(TRUE)), function(text) yaml::yaml.load(text, eval.expr = FALSE))
}

#' @rdname flags
#' @export
run_dir <- function() getwd()

# The text given for each `--name`. Other words are left to the script, and so is all that follows `--args`.
command_line <- function(words) {
  words <- as.character(words)[cumsum(words == "--args") == 0L]
  is_name <- startsWith(words, "--") & words != "--"
  following <- ifelse(c(is_name[-1L], TRUE), "true", c(words[-1L], ""))
  values <- ifelse(grepl("=", words, fixed = TRUE), sub("^[^=]*=", "", words), following)[is_name]
  names(values) <- chartr("-", "_", sub("^--([^=]*).*", "\\1", words[is_name]))
  as.list(values[!duplicated(names(values), fromLast = TRUE)])
}

configured <- function(file, config, must_exist) {
  if (is.null(file) || !file.exists(file)) {
    if (must_exist && !is.null(file)) {
      warning(warningCondition(paste0("There is no file ", file, "."), class = "rtensor_warning"))
    }
    return(list())
  }
  content <- as.list(yaml::read_yaml(file, eval.expr = FALSE))
  if (!all(vapply(content, is.list, NA))) {
    return(content)
  }
  lineage <- config
  while (length(parents <- setdiff(unlist(lapply(content[lineage], `[[`, "inherits")), lineage)) > 0L) {
    lineage <- c(lineage, parents)
  }
  values <- Reduce(utils::modifyList, content[intersect(c("default", rev(lineage)), names(content))], list())
  values[names(values) != "inherits"]
}
