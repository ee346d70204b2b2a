"""`tf.keras.applications`: the networks of Keras-Applications."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.keras.applications import (
        densenet as densenet, imagenet_utils as imagenet_utils, inception_resnet_v2 as inception_resnet_v2,
        inception_v3 as inception_v3, mobilenet as mobilenet, mobilenet_v2 as mobilenet_v2, nasnet as nasnet,
        resnet as resnet, resnet50 as resnet50, resnet_v2 as resnet_v2, vgg16 as vgg16, vgg19 as vgg19,
        xception as xception,
    )
    from rtensor.keras.applications.densenet import (
        DenseNet121 as DenseNet121, DenseNet169 as DenseNet169, DenseNet201 as DenseNet201,
    )
    from rtensor.keras.applications.inception_resnet_v2 import InceptionResNetV2 as InceptionResNetV2
    from rtensor.keras.applications.inception_v3 import InceptionV3 as InceptionV3
    from rtensor.keras.applications.mobilenet import MobileNet as MobileNet
    from rtensor.keras.applications.mobilenet_v2 import MobileNetV2 as MobileNetV2
    from rtensor.keras.applications.nasnet import NASNetLarge as NASNetLarge, NASNetMobile as NASNetMobile
    from rtensor.keras.applications.resnet import ResNet101 as ResNet101, ResNet152 as ResNet152, ResNet50 as ResNet50
    from rtensor.keras.applications.resnet_v2 import (
        ResNet101V2 as ResNet101V2, ResNet152V2 as ResNet152V2, ResNet50V2 as ResNet50V2,
    )
    from rtensor.keras.applications.vgg16 import VGG16 as VGG16
    from rtensor.keras.applications.vgg19 import VGG19 as VGG19
    from rtensor.keras.applications.xception import Xception as Xception

declare_names(__name__)
