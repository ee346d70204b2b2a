"""The inference of `networks.py` on ONNX Runtime, with all of its optimisations."""

import itertools
import os

import networks
import numpy as np
import onnxruntime
from networks import EPSILON, RESNET_18
from onnx import TensorProto, helper, numpy_helper


def inference():
    start, image = networks.inference_data()
    p, nodes, constants = iter(start), [], []

    def add(op_type, *inputs, **attrs):
        names = [x if isinstance(x, str) else constant(x) for x in inputs]
        nodes.append(helper.make_node(op_type, names, [f"node{len(nodes)}"], **attrs))
        return nodes[-1].output[0]

    def constant(array):
        constants.append(numpy_helper.from_array(array, f"constant{len(constants)}"))
        return constants[-1].name

    def convolve(x, stride):
        kernel, scale, offset, variance, mean = itertools.islice(p, 5)
        x = add("Conv", x, kernel.transpose(3, 2, 0, 1), strides=[stride] * 2, pads=[len(kernel) // 2] * 4)
        return add("BatchNormalization", x, scale, offset, mean, variance, epsilon=EPSILON)

    x = add("MaxPool", add("Relu", convolve("image", 2)), kernel_shape=[3, 3], strides=[2, 2], pads=[0, 0, 1, 1])
    for stride, _ in RESNET_18:
        inner = convolve(add("Relu", convolve(x, stride)), 1)
        x = add("Relu", add("Add", inner, convolve(x, stride) if stride > 1 else x))
    result = add("ReduceMax", add("Gemm", add("Flatten", add("GlobalAveragePool", x)), *p), keepdims=0)

    image = np.ascontiguousarray(image.transpose(0, 3, 1, 2))
    ends = [[helper.make_tensor_value_info(x, TensorProto.FLOAT, y)] for x, y in (("image", image.shape), (result, []))]
    graph = helper.make_graph(nodes, "resnet", *ends, constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = os.cpu_count()
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda: session.run(None, {"image": image})[0]
