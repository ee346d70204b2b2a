# A session on a new default graph, for the rest of the calling test.
local_session <- function(frame = parent.frame()) {
  tf$reset_default_graph()
  sess <- tf$Session()
  withr::defer(sess$close(), frame)
  sess
}

# The value of tensors that need no feed.
run <- function(fetches) {
  sess <- tf$Session()
  on.exit(sess$close())
  sess$run(fetches)
}

# What comes back when `value` is fed to a placeholder.
fed <- function(value, dtype, shape = NULL) {
  x <- tf$placeholder(dtype, shape)
  tf$Session()$run(tf$identity(x), dict(x = value))
}

# The integer64 whose two 32-bit halves these are, as the bit64 package stores it.
integer64 <- function(low, high) {
  bytes <- writeBin(as.integer(rbind(low, high)), raw(), endian = "little")
  structure(readBin(bytes, "double", length(low), endian = "little"), class = "integer64")
}
