"""Caffe's building blocks: a filler fills a blob, and a layer finds the largest number of each item."""

from rtensor import caffe

bottom, top = caffe.Blob(10, 20, 1, 1), caffe.Blob()
caffe.GaussianFiller(caffe.FillerParameter()).fill(bottom)  # a mean of 0 and a deviation of 1, by default

param = caffe.LayerParameter()
param.argmax_param.out_max_val = True  # channel 0 gets the index, and channel 1 the value
layer = caffe.ArgMaxLayer(param)

# A layer takes lists of blobs. Setting it up gives the tops their shapes.
layer.setup([bottom], [top])
print(f"blob_top_num:{top.num}")
print(f"blob_bottom_num:{bottom.num}")
print(f"blob_top_channels:{top.channels}")

layer.forward([bottom], [top])
for item in range(bottom.num):
    print(f"max_ind:{top.data.flat[top.offset(item, 0)]:g}")
    print(f"max_val:{top.data.flat[top.offset(item, 1)]:g}")
    print(*(f"{value:g}" for value in bottom.data[item].flat))
