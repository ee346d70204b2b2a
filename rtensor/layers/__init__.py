"""`tf.layers`: parts of networks that make their own variables, as classes and as functions."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.layers._base import Layer as Layer
    from rtensor.layers._convolutions import (
        Conv1D as Conv1D, Conv2D as Conv2D, Conv2DTranspose as Conv2DTranspose, Conv3D as Conv3D,
        Conv3DTranspose as Conv3DTranspose, SeparableConv1D as SeparableConv1D, SeparableConv2D as SeparableConv2D,
    )
    from rtensor.layers._core import (
        BatchNormalization as BatchNormalization, Dense as Dense, Dropout as Dropout, Flatten as Flatten,
    )
    from rtensor.layers._functions import dropout as dropout, flatten as flatten, function_for as _function_for
    from rtensor.layers._pooling import (
        AveragePooling1D as AveragePooling1D, AveragePooling2D as AveragePooling2D,
        AveragePooling3D as AveragePooling3D, MaxPooling1D as MaxPooling1D, MaxPooling2D as MaxPooling2D,
        MaxPooling3D as MaxPooling3D,
    )
    from rtensor.layers.input_spec import InputSpec as InputSpec

    average_pooling1d = _function_for(AveragePooling1D, "average_pooling1d")
    average_pooling2d = _function_for(AveragePooling2D, "average_pooling2d")
    average_pooling3d = _function_for(AveragePooling3D, "average_pooling3d")
    batch_normalization = _function_for(BatchNormalization, "batch_normalization")
    conv1d = _function_for(Conv1D, "conv1d")
    conv2d = _function_for(Conv2D, "conv2d")
    conv2d_transpose = _function_for(Conv2DTranspose, "conv2d_transpose")
    conv3d = _function_for(Conv3D, "conv3d")
    conv3d_transpose = _function_for(Conv3DTranspose, "conv3d_transpose")
    dense = _function_for(Dense, "dense")
    max_pooling1d = _function_for(MaxPooling1D, "max_pooling1d")
    max_pooling2d = _function_for(MaxPooling2D, "max_pooling2d")
    max_pooling3d = _function_for(MaxPooling3D, "max_pooling3d")
    separable_conv1d = _function_for(SeparableConv1D, "separable_conv1d")
    separable_conv2d = _function_for(SeparableConv2D, "separable_conv2d")

declare_names(__name__)
