# Integers beyond 2^53 come as bit64's class, whose doubles hold the bits of an int64.

new_integer64 <- function(bits, sizes) {
  if (!isNamespaceLoaded("bit64") && !requireNamespace("bit64", quietly = TRUE)) {
    for (generic in names(integer64_methods)) .S3method(generic, "integer64", integer64_methods[[generic]])
  }
  structure(bits, dim = sizes, class = "integer64")
}

as_decimal <- function(x, ...) `dim<-`(ask("decimal", list(x)), dim(x))

keep_integer64 <- function(x, ...) structure(NextMethod(), class = "integer64")

bits_of <- function(x) if (inherits(x, "integer64")) unclass(x) else need_bit64()

replace_integer64 <- function(x, ..., value) {
  value <- bits_of(value)
  NextMethod()
}

need_bit64 <- function(...) {
  stop_rtensor("Install the package bit64 to compute with integers beyond 2^53, or use as.character().", call = NULL)
}

# Without bit64, R would show the bits and compute with them as if they were doubles. Loading bit64 replaces these.
integer64_methods <- list(
  format = as_decimal,
  as.character = function(x, ...) c(as_decimal(x)),
  as.double = function(x, ...) as.double(as_decimal(x)),
  as.integer = function(x, ...) as.integer(as_decimal(x)),
  as.logical = function(x, ...) as.logical(as.double(x)),
  print = function(x, ...) {
    print(as_decimal(x), quote = FALSE, right = TRUE)
    invisible(x)
  },
  `[` = keep_integer64,
  `[[` = keep_integer64,
  rep = keep_integer64,
  `[<-` = replace_integer64,
  `[[<-` = replace_integer64,
  c = function(...) structure(unlist(lapply(list(...), bits_of)), class = "integer64"),
  as.list = function(x, ...) lapply(unclass(x), structure, class = "integer64"),
  is.na = function(x) is.na(as_decimal(x)),
  duplicated = function(x, ...) duplicated(as.character(x), ...),
  unique = function(x, ...) x[!duplicated(x, ...)],
  mtfrm = function(x) as.character(x),
  xtfrm = function(x) as.vector(ask("ranks", list(x))),
  all.equal = function(target, current, ...) all.equal(as.character(target), as.character(current), ...),
  Ops = function(e1, e2) {
    is_comparison <- .Generic %in% c("==", "!=") && inherits(e1, "integer64") && inherits(e2, "integer64")
    if (is_comparison) match.fun(.Generic)(as_decimal(e1), as_decimal(e2)) else need_bit64()
  },
  Math = need_bit64,
  Summary = need_bit64,
  mean = need_bit64,
  diff = need_bit64,
  cbind = need_bit64,
  rbind = need_bit64
)
