"""`tf.layers`: parts of networks that make their own variables, as classes and as functions."""

from rtensor._engine.core.missing import missing_name as _missing_name
from rtensor.layers._base import Layer
from rtensor.layers._convolutions import Conv1D, Conv2D, Conv2DTranspose, Conv3D, Conv3DTranspose
from rtensor.layers._core import Dense, Dropout, Flatten
from rtensor.layers._functions import dropout, flatten
from rtensor.layers._functions import function_for as _function_for
from rtensor.layers._pooling import (
    AveragePooling1D,
    AveragePooling2D,
    AveragePooling3D,
    MaxPooling1D,
    MaxPooling2D,
    MaxPooling3D,
)
from rtensor.layers._separable import SeparableConv1D, SeparableConv2D
from rtensor.layers.input_spec import InputSpec
from rtensor.layers.normalization import BatchNormalization

__all__ = [
    "AveragePooling1D",
    "AveragePooling2D",
    "AveragePooling3D",
    "BatchNormalization",
    "Conv1D",
    "Conv2D",
    "Conv2DTranspose",
    "Conv3D",
    "Conv3DTranspose",
    "Dense",
    "Dropout",
    "Flatten",
    "InputSpec",
    "Layer",
    "MaxPooling1D",
    "MaxPooling2D",
    "MaxPooling3D",
    "SeparableConv1D",
    "SeparableConv2D",
    "average_pooling1d",
    "average_pooling2d",
    "average_pooling3d",
    "batch_normalization",
    "conv1d",
    "conv2d",
    "conv2d_transpose",
    "conv3d",
    "conv3d_transpose",
    "dense",
    "dropout",
    "flatten",
    "max_pooling1d",
    "max_pooling2d",
    "max_pooling3d",
    "separable_conv1d",
    "separable_conv2d",
]

average_pooling1d = _function_for(AveragePooling1D, "average_pooling1d")
average_pooling2d = _function_for(AveragePooling2D, "average_pooling2d")
average_pooling3d = _function_for(AveragePooling3D, "average_pooling3d")
batch_normalization = _function_for(BatchNormalization, "batch_normalization")
conv1d = _function_for(Conv1D, "conv1d")
conv2d = _function_for(Conv2D, "conv2d")
conv3d = _function_for(Conv3D, "conv3d")
conv2d_transpose = _function_for(Conv2DTranspose, "conv2d_transpose")
conv3d_transpose = _function_for(Conv3DTranspose, "conv3d_transpose")
dense = _function_for(Dense, "dense")
max_pooling1d = _function_for(MaxPooling1D, "max_pooling1d")
max_pooling2d = _function_for(MaxPooling2D, "max_pooling2d")
max_pooling3d = _function_for(MaxPooling3D, "max_pooling3d")
separable_conv1d = _function_for(SeparableConv1D, "separable_conv1d")
separable_conv2d = _function_for(SeparableConv2D, "separable_conv2d")

__getattr__ = _missing_name(__name__)
