# Caffe's building blocks: a filler fills a blob, and a layer finds the largest number of each item.
library(rtensor)
caffe <- tf$caffe

bottom <- caffe$Blob(10, 20, 1, 1)
top <- caffe$Blob()
caffe$GaussianFiller(caffe$FillerParameter())$fill(bottom) # a mean of 0 and a deviation of 1, by default

param <- caffe$LayerParameter()
param$argmax_param$out_max_val <- TRUE # the first channel gets the index, counted from 0, and the second the value
layer <- caffe$ArgMaxLayer(param)

# A layer takes lists of blobs. Setting it up gives the tops their shapes.
layer$setup(list(bottom), list(top))
cat(sprintf("blob_top_num:%d\nblob_bottom_num:%d\nblob_top_channels:%d\n", top$num, bottom$num, top$channels))

loss <- layer$forward(list(bottom), list(top))
for (item in seq_len(bottom$num)) {
  cat(sprintf("max_ind:%g\nmax_val:%g\n", top$data[item, 1, 1, 1], top$data[item, 2, 1, 1]))
  writeLines(paste(sprintf("%g", bottom$data[item, , 1, 1]), collapse = " "))
}
