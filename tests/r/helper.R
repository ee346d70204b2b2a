# A session on a new default graph, for the rest of the calling test.
local_session <- function(frame = parent.frame()) {
  tf$reset_default_graph()
  sess <- tf$Session()
  withr::defer(sess$close(), frame)
  sess
}

# The value of a tensor that needs no feed.
run <- function(fetches) with(tf$Session() %as% sess, sess$run(fetches)) # nolint: object_usage_linter.
