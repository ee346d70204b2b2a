"""The layers that forks of Caffe added. Importing a module declares its types."""

from rtensor.caffe._layers.forks import blocks, labelled_images, proposals, regions, segmentation, ssd, yolo  # noqa: F401
