"""Small nets, one or two for each trait of a layer, and all that a forward and a backward pass leave in them."""

import functools
import zlib

import numpy as np

IMAGE = (2, 4, 5, 6)


def numbers(name, shape, kind="normal"):
    """Seeded by the name. A kind that is a number gives labels below it."""
    random = np.random.RandomState(zlib.crc32(name.encode()))
    if kind == "normal":
        return random.randn(*shape)
    if kind == "ties":
        return random.randint(-1, 2, shape)
    return random.uniform(0.5, 2, shape) if kind == "positive" else random.randint(0, kind, shape)


def layer(kind, settings="", bottoms="x", tops="y", name=None):
    ends = [f'{end}: "{blob}"' for end, blobs in (("bottom", bottoms), ("top", tops)) for blob in blobs.split()]
    return f'layer {{ name: "{name or (tops or kind).split()[0]}" type: "{kind}" {" ".join(ends)} {settings} }}\n'


def inputs(**shapes):
    dims = " ".join(f"shape {{ dim: {list(shape)} }}" if shape else "shape {}" for shape in shapes.values())
    return layer("Input", f"input_param {{ {dims} }}", "", " ".join(shapes), "input")


def load(caffe, text, phase="TRAIN", **options):
    with open("net.prototxt", "w", encoding="utf-8") as file:
        file.write(text)
    return caffe.Net("net.prototxt", getattr(caffe, phase), **options)


def seed_parameters(net):
    for name, layer in net.layer_dict.items():
        for index, blob in enumerate(layer.blobs):
            kind = "positive" if layer.type == "BatchNorm" else "normal"
            blob.data[...] = numbers(f"{name}/{index}", blob.data.shape, kind) / 2


def contents(net, has_diffs=True):
    blobs = dict(net.blobs)
    blobs.update((f"{name}/{index}", blob) for name in net.params for index, blob in enumerate(net.params[name]))
    found = {f"{name} data": blob.data.copy() for name, blob in blobs.items()}
    found.update((f"{name} diff", blob.diff.copy()) for name, blob in blobs.items() if has_diffs)
    return dict(found, layers=list(net.layer_dict), blobs=list(net.blobs), outputs=net.outputs)


def _passes(caffe, text, kinds, phase, goes_back):
    net = load(caffe, text, phase)
    seed_parameters(net)
    for name in net.inputs:
        net.blobs[name].data[...] = numbers(name, net.blobs[name].data.shape, kinds.get(name, "normal"))
    net.forward()
    if goes_back:
        for name in net.outputs:
            if not net.blob_loss_weights[name]:
                net.blobs[name].diff[...] = numbers(name, net.blobs[name].diff.shape)
        net.backward()
    return contents(net, goes_back)


def case(text, phase="TRAIN", goes_back=True, is_forced=True, **given):
    """Each keyword is an input: its shape, or its shape and its kind of numbers."""
    given = {
        name: x if x and isinstance(x[0], tuple) else (x, "normal") for name, x in dict({"x": IMAGE}, **given).items()
    }
    text = "force_backward: true\n" * is_forced + inputs(**{name: x[0] for name, x in given.items()}) + text
    kinds = {name: x[1] for name, x in given.items()}
    return functools.partial(_passes, text=text, kinds=kinds, phase=phase, goes_back=goes_back)


def one(kind, group="", settings="", bottoms="x", tops="y", **options):
    return case(layer(kind, f"{group}_param {{ {settings} }}" if group else "", bottoms, tops), **options)


def fc(bottom, top, more="", outputs=3):
    return layer("InnerProduct", f"inner_product_param {{ num_output: {outputs} }} {more}", bottom, top)


def recurrent(kind, settings, bottoms="x z", tops="y", x=(4, 2, 5), **others):
    return one(kind, "recurrent", settings, bottoms, tops, x=x, z=((4, 2), 2), **others)


def infogain(settings, x=(2, 4, 4), **others):
    text = layer("InfogainLoss", f"{settings} propagate_down: [true, false, false]", "a z h")
    return case(layer("Bias", tops="a") + text, is_forced=False, x=x, h=((1, 1, 4, 4), "positive"), **others)


conv = functools.partial(one, "Convolution", "convolution")
deconv = functools.partial(one, "Deconvolution", "convolution")
pool = functools.partial(one, "Pooling", "pooling")
argmax = functools.partial(one, "ArgMax", "argmax", goes_back=False, x=(IMAGE, "ties"))
softmax_loss = functools.partial(one, "SoftmaxWithLoss", "loss", bottoms="x z", z=((2, 1, 5, 6), 4))
sigmoid_loss = functools.partial(one, "SigmoidCrossEntropyLoss", "loss", bottoms="x z", z=((2, 120), 2))
lstm = functools.partial(recurrent, "LSTM")
rnn = functools.partial(recurrent, "RNN")
EXPOSED, VOLUME = "num_output: 3 expose_hidden: true", (2, 2, 3, 4, 4)
SCORES = {"bottoms": "x z", "x": (6, 4), "z": ((6,), 4)}
TIES, POSITIVE = (IMAGE, "ties"), (IMAGE, "positive")
PAIRS = {"bottoms": "x w z", "x": (6, 3), "w": (6, 3), "z": ((6,), 2)}

# fmt: off
CASES = {
    "Convolution": conv("num_output: 3 kernel_size: 3"),
    "Convolution padded and strided": conv("num_output: 3 kernel_size: 3 pad: 2 stride: 2 bias_term: false"),
    "Convolution by sides": conv("num_output: 2 kernel_h: 1 kernel_w: 3 pad_w: 1 stride_h: 2 stride_w: 1"),
    "Convolution by lists": conv("num_output: 2 kernel_size: [2, 3] pad: [0, 2] dilation: [3, 2] stride: [1, 2]"),
    "Convolution in groups": conv("num_output: 6 kernel_size: 2 group: 2"),
    "Convolution depthwise": conv("num_output: 8 kernel_size: 3 group: 4 pad: 1 stride: 2"),
    "Convolution depthwise dilated": conv("num_output: 4 kernel_size: 2 group: 4 dilation: 2"),
    "Convolution of sequences": conv("num_output: 3 kernel_size: 3 pad: 1 stride: 2", x=(2, 4, 7)),
    "Convolution from axis 2": conv("num_output: 3 kernel_size: 2 axis: 2", x=(2, 2, 3, 4, 3)),
    "Convolution of two bottoms": conv("num_output: 2 kernel_size: 3", "x z", "y w", z=IMAGE),
    "Convolution of volumes": conv("num_output: 3 kernel_size: [2, 3, 2] pad: [1, 0, 2] stride: [2, 1, 2]", x=VOLUME),
    "Convolution of volumes in groups": conv("num_output: 4 kernel_size: 2 group: 2 dilation: [2, 1, 2]", x=VOLUME),
    "Deconvolution of volumes": deconv("num_output: 2 kernel_size: 3 stride: [1, 2, 1] pad: 1 group: 2", x=VOLUME),
    "Im2col": one("Im2col", "convolution", "kernel_size: [2, 3] pad: 1 stride: [2, 1] dilation: 2", x=(2, 2, 4, 4)),
    "Im2col of volumes": one("Im2col", "convolution", "kernel_size: 2 stride: 2", x=VOLUME),
    "Im2col of sequences": one("Im2col", "convolution", "kernel_size: 3 axis: 2", x=(2, 2, 2, 5)),
    "Deconvolution": deconv("num_output: 2 kernel_size: 4 stride: 2 pad: 1", x=(2, 3, 3, 4)),
    "Deconvolution in groups": deconv("num_output: 6 kernel_size: 2 stride: 3 group: 2 dilation: 2", x=(1, 4, 2, 3)),
    "Pooling rounds up": pool("kernel_size: 2 stride: 2", x=TIES),
    "Pooling overlaps": pool("kernel_size: 3 stride: 2"),
    "Pooling padded": pool("kernel_size: 3 stride: 1 pad: 1", x=TIES),
    "Pooling drops a window in the padding": pool("kernel_size: 2 stride: 2 pad: 1"),
    "Pooling wider than the image": pool("kernel_size: 7 stride: 3"),
    "Pooling AVE overhangs": pool("pool: AVE kernel_size: 3 stride: 2 pad: 1"),
    "Pooling AVE by sides": pool("pool: AVE kernel_h: 2 kernel_w: 4 stride_h: 2 stride_w: 3 pad_h: 0 pad_w: 2"),
    "Pooling global": pool("pool: AVE global_pooling: true"),
    "Pooling with a mask": pool("kernel_size: 2 stride: 2", tops="y w", x=TIES),
    "Pooling padded with a mask": pool("kernel_size: 3 stride: 2 pad: 1", tops="y w"),
    "LSTM": lstm("num_output: 3"),
    "LSTM with a static input": lstm("num_output: 2", "x z s", x=(4, 2, 2, 3), s=(2, 1, 2, 2)),
    "LSTM with its state exposed": lstm(EXPOSED, "x z h c", "y k d", h=(1, 2, 3), c=(1, 2, 3)),
    "LSTMUnit": one("LSTMUnit", bottoms="x g z", tops="y w", x=(1, 5, 2), g=(1, 5, 8), z=((1, 5), 2)),
    "RNN": rnn("num_output: 3"),
    "RNN with all inputs": rnn(EXPOSED, "x z s h", "y k", s=(2, 4), h=(1, 2, 3)),
    "SPP": one("SPP", "spp", "pyramid_height: 2"),
    "LRN": one("LRN", "lrn", "local_size: 3 alpha: 0.8 k: 2"),
    "LRN within": one("LRN", "lrn", "local_size: 3 alpha: 0.8 k: 2 norm_region: WITHIN_CHANNEL"),
    "InnerProduct": one("InnerProduct", "inner_product", "num_output: 3"),
    "InnerProduct transposed": one("InnerProduct", "inner_product", "num_output: 3 transpose: true axis: -1"),
    "Embed": one("Embed", "embed", "num_output: 3 input_dim: 5", x=((2, 3, 2), 5), is_forced=False, goes_back=False),
    "Embed learns": case(
        layer("Embed", "embed_param { num_output: 3 input_dim: 5 } loss_weight: 2"), is_forced=False, x=((7,), 5)
    ),
    "Parameter": case(
        layer("Parameter", "parameter_param { shape { dim: [2, 4, 5, 6] } }", "", "p") + layer("Eltwise", "", "x p")
    ),
    "BatchNorm": one("BatchNorm", "batch_norm", "moving_average_fraction: 0.9"),
    "BatchNorm of rows": one("BatchNorm", x=(5, 3)),
    "BatchNorm in TEST": one("BatchNorm", "batch_norm", "eps: 0.1", phase="TEST"),
    "BatchNorm frozen": one("BatchNorm", "batch_norm", "use_global_stats: true"),
    "Scale": one("Scale", "scale", "bias_term: true"),
    "Scale of all axes": one("Scale", "scale", "axis: 0 num_axes: -1 bias_term: true"),
    "Scale by a number": one("Scale", "scale", "num_axes: 0"),
    "Scale by a bottom": one("Scale", "scale", "axis: 0", "x z", z=(2, 4)),
    "Bias": one("Bias", "bias", "axis: 2 num_axes: 2"),
    "Bias by a bottom": one("Bias", "bias", "axis: -3", "x z", z=(4, 5, 6)),
    "Dropout in TEST": one("Dropout", phase="TEST"),
    "ReLU": one("ReLU", x=TIES),
    "ReLU leaks": one("ReLU", "relu", "negative_slope: 0.1", x=TIES),
    "PReLU": one("PReLU", x=TIES),
    "PReLU shared": one("PReLU", "prelu", "channel_shared: true"),
    "ELU": one("ELU", "elu", "alpha: 0.5", x=TIES),
    "Sigmoid": one("Sigmoid"),
    "TanH": one("TanH"),
    "AbsVal": one("AbsVal", x=TIES),
    "BNLL": one("BNLL"),
    "Threshold": one("Threshold", "threshold", "threshold: 0.3", goes_back=False),
    "Power": one("Power", "power", "power: -1.5 scale: 2 shift: 0.5", x=POSITIVE),
    "Power of 2": one("Power", "power", "power: 2", x=TIES),
    "Power of 0": one("Power", "power", "power: 0"),
    "Exp": one("Exp", "exp", "base: 2 scale: 0.5 shift: 1"),
    "Log": one("Log", "log", "scale: 3 shift: 1", x=POSITIVE),
    "Log to a base": one("Log", "log", "base: 10", x=POSITIVE),
    "Eltwise": one("Eltwise", "eltwise", "coeff: [1, -2, 0.5]", "x z x", z=IMAGE),
    "Eltwise PROD": one("Eltwise", "eltwise", "operation: PROD", "x z", z=TIES),
    "Eltwise MAX": one("Eltwise", "eltwise", "operation: MAX", "x z w", x=TIES, z=TIES, w=TIES),
    "Concat": one("Concat", bottoms="x z", z=(2, 1, 5, 6)),
    "Concat of heights": one("Concat", "concat", "concat_dim: 2", "x z", z=(2, 4, 1, 6)),
    "Slice": one("Slice", tops="y w"),
    "Slice at points": one("Slice", "slice", "axis: -1 slice_point: [1, 4]", tops="y w v"),
    "Split": one("Split", tops="y w"),
    "Silence": one("Silence", tops=""),
    "Tile": one("Tile", "tile", "tiles: 2"),
    "BatchReindex": case(
        layer("Bias", tops="a") + layer("BatchReindex", "", "a z", "b") + fc("b", "y", "loss_weight: 1"),
        is_forced=False, x=(3, 2, 2, 2), z=((5,), 3),
    ),
    "Filter": case(
        fc("x", "a") + layer("Filter", "", "a w z", "b v") + fc("b", "y", "loss_weight: 1"),
        is_forced=False, x=(6, 2), w=(6, 2, 1, 2), z=((6, 1), 2),
    ),
    "Flatten": one("Flatten"),
    "Flatten a part": one("Flatten", "flatten", "axis: 1 end_axis: -2"),
    "Reshape": one("Reshape", "reshape", "shape { dim: [0, -1, 2, 3] }"),
    "Reshape a part": one("Reshape", "reshape", "axis: -4 num_axes: 1 shape { dim: [2, -1] }"),
    "Crop": one("Crop", "crop", "offset: 1", "x z", z=(1, 1, 3, 4)),
    "Crop channels": one("Crop", "crop", "axis: 1 offset: [2, 0, 1]", "x z", z=(1, 2, 3, 4)),
    "Reduction": one("Reduction"),
    "Reduction ASUM": one("Reduction", "reduction", "operation: ASUM axis: 1 coeff: -2"),
    "Reduction SUMSQ": one("Reduction", "reduction", "operation: SUMSQ axis: 2"),
    "Reduction MEAN": one("Reduction", "reduction", "operation: MEAN axis: -1"),
    "MVN": one("MVN"),
    "MVN across channels": one("MVN", "mvn", "across_channels: true normalize_variance: false"),
    "Softmax": one("Softmax"),
    "Softmax of heights": one("Softmax", "softmax", "axis: 2"),
    "ArgMax": argmax("top_k: 3"),
    "ArgMax with values": argmax("top_k: 2 out_max_val: true", x=(3, 5)),
    "ArgMax along an axis": argmax("top_k: 2 axis: 1"),
    "ArgMax values along an axis": argmax("axis: -1 out_max_val: true"),
    "Accuracy": one("Accuracy", goes_back=False, bottoms="x z", x=TIES, z=((2, 5, 6), 4)),
    "Accuracy by class": one("Accuracy", "accuracy", "top_k: 2 ignore_label: 1", tops="y w", goes_back=False, **SCORES),
    "SoftmaxWithLoss": softmax_loss("", **SCORES),
    "SoftmaxWithLoss ignores": softmax_loss("ignore_label: 2"),
    "SoftmaxWithLoss FULL": softmax_loss("ignore_label: 2 normalization: FULL"),
    "SoftmaxWithLoss NONE": softmax_loss("normalization: NONE"),
    "SoftmaxWithLoss not normalized": softmax_loss("normalize: false"),
    "SoftmaxWithLoss is capped": case(
        layer("Power", "power_param { scale: 200 }", tops="s") + layer("SoftmaxWithLoss", "", "s z"),
        x=(6, 4), z=((6,), 4)
    ),
    "SoftmaxWithLoss without a top": one("SoftmaxWithLoss", tops="", **SCORES),
    "SigmoidCrossEntropyLoss": sigmoid_loss("", x=TIES),
    "SigmoidCrossEntropyLoss ignores": sigmoid_loss("ignore_label: 0 normalization: VALID"),
    "InfogainLoss": infogain("", x=(6, 4), z=((6,), 4)),
    "InfogainLoss ignores": infogain("loss_param { ignore_label: 1 } infogain_loss_param { axis: 2 }", z=((2, 4), 4)),
    "EuclideanLoss": one("EuclideanLoss", bottoms="x z", z=(2, 120)),
    "HingeLoss": one("HingeLoss", **SCORES),
    "HingeLoss L2": one("HingeLoss", "hinge_loss", "norm: L2", **SCORES),
    "MultinomialLogisticLoss": one("MultinomialLogisticLoss", **dict(SCORES, x=((6, 4), "positive"))),
    "ContrastiveLoss": one("ContrastiveLoss", "contrastive_loss", "margin: 3", **PAIRS),
    "ContrastiveLoss legacy": one("ContrastiveLoss", "contrastive_loss", "margin: 9 legacy_version: true", **PAIRS),
    "DummyData": case(
        layer("DummyData", "dummy_data_param { num: 2 channels: [1, 3] height: 1 width: 2 data_filler { value: 3 } }",
              "", "y w")
    ),
    "in place": case(
        fc("x", "y") + layer("BatchNorm", "", "y", name="bn") + layer("Scale", "", "y", name="scale")
        + layer("ReLU", "", "y", name="relu") + fc("y", "w")
    ),
    "in place on an input": case(layer("TanH", "", "x", "x", "tanh") + layer("Eltwise", "", "x x")),
    "splits": case(fc("x", "a") + layer("ReLU", "", "a", "a", "relu") + fc("a", "b") + layer("Eltwise", "", "a b")),
    "shared parameters": case(fc("x", "a", 'param { name: "w" }') + fc("z", "b", 'param { name: "w" }'), z=IMAGE),
    "tied parameters": case(
        fc("x", "a", 'param { name: "w" }')
        + layer("InnerProduct", 'param { name: "w" } inner_product_param { num_output: 5 transpose: true }', "a"),
        x=(2, 5),
    ),
    "permissive sharing": case(
        fc("x", "a", 'param { name: "w" }', 4) + fc("z", "b", 'param { name: "w" share_mode: PERMISSIVE }', 6),
        x=(2, 3), z=(2, 2),
    ),
    "loss weights": case(
        fc("x", "a", "loss_weight: 0.5") + fc("a", "b") + layer("EuclideanLoss", "loss_weight: 3", "b z"),
        is_forced=False, z=(2, 3)
    ),
    "no loss, no gradients": case(fc("x", "y"), is_forced=False),
    "frozen parameters": case(
        fc("x", "a", "param { lr_mult: 0 } param { lr_mult: 0 }") + fc("a", "b", "param { lr_mult: 0 }")
        + layer("SoftmaxWithLoss", "", "b z") + layer("Accuracy", "", "b z", "hits"),
        is_forced=False, z=((2,), 3),
    ),
    "propagate_down": case(
        fc("x", "a") + fc("x", "b") + layer("EuclideanLoss", "propagate_down: [true, false]", "a b"), is_forced=False
    ),
    "propagate_down to an input": case(fc("x", "y", "propagate_down: true loss_weight: 1"), is_forced=False),
}
# fmt: on
