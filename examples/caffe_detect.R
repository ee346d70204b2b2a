# Find objects in an image with an SSD, print them, and draw their boxes in detections.png.
#
#   Rscript caffe_detect.R PROTOTXT CAFFEMODEL IMAGE [MEAN [SCALE]]
#
# The net sees (pixel - MEAN) * SCALE, for pixels from 0 to 255. MEAN is one number, or blue,green,red. The defaults are
# those of SSD with VGG: 104,117,123 and 1. MobileNet-SSD takes 127.5 and 0.007843.
library(rtensor)
caffe <- tf$caffe

least_score <- 0.5

arguments <- commandArgs(trailingOnly = TRUE)
if (length(arguments) < 3) stop("Give a prototxt, a caffemodel and an image.")
means <- if (length(arguments) > 3) as.numeric(strsplit(arguments[4], ",")[[1]]) else c(104, 117, 123)
scale <- if (length(arguments) > 4) as.numeric(arguments[5]) else 1

net <- caffe$Net(arguments[1], caffe$TEST, weights = arguments[2])
data <- net$blobs[[net$inputs[[1]]]]
data$reshape(1, 3, data$height, data$width)

image <- caffe$io$load_image(arguments[3]) # height, width and RGB, from 0 to 1
pixels <- aperm(caffe$io$resize_image(image, c(data$height, data$width))[, , 3:1], c(3, 1, 2)) * 255
data$data <- (pixels - means) * scale

# Each row has the image's number, a label, a score, and the left, top, right and bottom as fractions of the image.
rows <- matrix(net$forward()[[net$outputs[[1]]]], ncol = 7)

height <- nrow(image)
width <- ncol(image)
png("detections.png", width, height)
par(mar = rep(0, 4))
plot.new()
plot.window(c(0, width), c(height, 0), xaxs = "i", yaxs = "i")
rasterImage(image, 0, height, width, 0)
for (row in which(rows[, 3] >= least_score)) {
  label <- rows[row, 2]
  score <- rows[row, 3]
  box <- round(rows[row, 4:7] * c(width, height))
  cat(sprintf("label %d, score %.2f, from (%d, %d) to (%d, %d)\n", label, score, box[1], box[2], box[3], box[4]))
  rect(box[1], box[2], box[3], box[4], border = "red", lwd = 4)
  text(box[1] + 4, box[2] + 4, sprintf("%d: %.2f", label, score), adj = c(0, 1), col = "red")
}
invisible(dev.off())
