#' Draw a graph
#'
#' Data flows downwards. Placeholders are green, variables orange, constants grey and name scopes blue. A dashed arrow
#' is a control dependency. At most 120 boxes are drawn; [tensorboard()] shows a graph of any size.
#'
#' @param x A graph or a session; or a tensor or an op, to draw only what it needs.
#' @param depth How many levels of names to show. Each scope at that level is one box.
#' @param main A title.
#' @param ... Not used.
#' @return A data frame of the boxes, invisibly.
#' @examplesIf rtensor_available()
#' x <- tf$placeholder(tf$float32, shape(NULL, 2), name = "x")
#' with(tf$name_scope("layer"), y <- tanh(x %*% tf$Variable(tf$ones(shape(2, 1)), name = "w")))
#' plot(sum(y))
#' plot(sum(y), depth = 2)
#' @export
plot.rtensor_handle <- function(x, depth = 1, main = NULL, ...) {
  chkDots(...)
  check_count(depth)
  picture <- ask("picture", list(x, depth), generic_call("plot"))
  boxes <- as.data.frame(picture$boxes)

  settings <- graphics::par(mar = c(2 * nzchar(picture$note), 0, 3 * !is.null(main), 0), family = "mono")
  on.exit(graphics::par(settings))
  graphics::plot.new()
  # A small graph gets a margin, so that its text is of the usual size and no larger.
  size <- c(picture$width, picture$height)
  spare <- pmax(graphics::par("pin") / graphics::strwidth("m", "inches") - size, 0) / 2
  graphics::plot.window(c(-spare[[1L]], size[[1L]] + spare[[1L]]), c(size[[2L]] + spare[[2L]], -spare[[2L]]), asp = 1)

  for (arrow in picture$arrows) draw_arrow(arrow)
  graphics::rect(
    boxes$x - boxes$width / 2, boxes$y - boxes$height / 2, boxes$x + boxes$width / 2, boxes$y + boxes$height / 2,
    col = boxes$colour, border = "#555555"
  )
  graphics::text(boxes$x, boxes$y, boxes$label, cex = 1 / graphics::strwidth("m"))
  graphics::title(main)
  graphics::mtext(picture$note, side = 1L)
  invisible(boxes)
}

draw_arrow <- function(arrow) {
  graphics::lines(arrow$x, arrow$y, col = "#777777", lty = if (arrow$is_control) "dashed" else "solid")
  ends <- utils::tail(complex(real = arrow$x, imaginary = arrow$y), 2L)
  tip <- ends[[2L]] - c(0, 0.9 + 0.45i, 0.9 - 0.45i) * diff(ends) / Mod(diff(ends))
  graphics::polygon(Re(tip), Im(tip), col = "#777777", border = NA)
}
