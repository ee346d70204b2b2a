"""Small nets with the layers of Caffe's forks, which no longer build. OpenCV 4's `dnn` module is their reference.

To record what it gives, in tests/python, with `opencv-python-headless<5`: `python -B -m reference.caffe_forks`.
"""

import contextlib
import tempfile
from pathlib import Path

import numpy as np

from rtensor import caffe

RECORDING = Path(__file__).resolve().parent / "recorded" / "caffe_forks.npz"
#: The types that forks added. test_caffe_forks.py has those that OpenCV lacks, or gives another meaning.
TYPES = {
    "Axpy", "BN", "ConvolutionDepthwise", "DenseImageData", "DepthwiseConvolution", "DetectionOutput", "Interp",
    "Normalize", "Permute", "PriorBox", "Proposal", "PSROIPooling", "ReLU6", "Reorg", "ROIPooling", "SeLu",
    "SeLuDropout", "ShuffleChannel", "SmoothL1Loss", "Upsample", "YoloDetectionOutput", "Yolov3DetectionOutput",
}  # fmt: skip


def layer(kind, bottoms, settings="", tops="y"):
    blobs = [f'{side}: "{name}"' for side, names in [("bottom", bottoms), ("top", tops)] for name in names.split()]
    return f'layer {{ name: "{tops.split()[0]}" type: "{kind}" {" ".join(blobs)} {settings} }}\n'


def alone(kind, settings, **inputs):
    return layer(kind, " ".join(inputs), settings), inputs


def with_inputs(text, inputs):
    shapes = (" ".join(f"dim: {size}" for size in np.shape(x)) for x in inputs.values())
    return (
        "".join(f'input: "{name}" input_shape {{ {dims} }}\n' for name, dims in zip(inputs, shapes, strict=True)) + text
    )


def load(text, inputs, phase=caffe.TEST, **options):
    """The net from net.prototxt, which this writes in the working folder, with its inputs filled."""
    Path("net.prototxt").write_text(with_inputs(text, inputs))
    net = caffe.Net("net.prototxt", phase, **options)
    for name, values in inputs.items():
        net.blobs[name].data = values
    return net


def seeded(net):
    random = np.random.default_rng(1)
    for blob in (blob for blobs in net.params.values() for blob in blobs):
        blob.data = random.normal(0, 0.4, blob.shape)
    return net


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape).astype(np.float32)


def convolution(bottom, top, outputs):
    return layer("Convolution", bottom, f"convolution_param {{ num_output: {outputs} kernel_size: 3 pad: 1 }}", top)


def priors(settings, top="y"):
    return layer("PriorBox", "x image", f"prior_box_param {{ {settings} }}", top)


def ssd(settings, boxes_per_prior=1):
    def head(name, outputs):
        permuted = layer("Permute", f"{name}1", "permute_param { order: 0 order: 2 order: 3 order: 1 }", f"{name}2")
        return convolution("unit", f"{name}1", 4 * outputs) + permuted + layer("Flatten", f"{name}2", tops=name)

    return (
        layer("Normalize", "x", "norm_param { across_spatial: false channel_shared: false }", "unit")
        + head("offsets", 4 * boxes_per_prior)
        + head("logits", 3)
        + layer("Sigmoid", "logits", tops="scores")
        + priors(f"min_size: 20 max_size: 30 aspect_ratio: 2 flip: true clip: false {VARIANCES}", "priors")
        + layer("DetectionOutput", "offsets scores priors", f"detection_output_param {{ num_classes: 3 {settings} }}")
    )


VARIANCES = "variance: 0.1 variance: 0.1 variance: 0.2 variance: 0.2"
IMAGE = {"x": normal(1, 4, 6, 7), "image": normal(1, 3, 60, 84)}
REGIONS = np.float32([[0, 0, 0, 150, 90], [0, 21, 13, 70, 85], [0, 100, 40, 103, 41], [0, 37, 5, 155, 60]])
PROPOSAL_INPUTS = {"scores": abs(normal(1, 18, 9, 12)), "offsets": normal(1, 36, 9, 12) / 4, "about": [[140, 190, 1]]}

#: The text of a net whose last top is y, and its inputs.
CASES = {
    "Normalize": alone("Normalize", "norm_param { across_spatial: false channel_shared: false }", x=normal(2, 3, 4, 5)),
    "Permute": alone("Permute", "permute_param { order: 2 order: 0 order: 3 order: 1 }", x=normal(2, 3, 4, 5)),
    "PriorBox": (
        priors(f"min_size: 9 max_size: 20 aspect_ratio: 2 aspect_ratio: 3 flip: true clip: true {VARIANCES}"), IMAGE,
    ),
    "PriorBox by steps": (
        priors("min_size: 9 min_size: 12 aspect_ratio: 2 flip: false clip: false step: 8 offset: 0.25 variance: 0.3"),
        IMAGE,
    ),
    "DetectionOutput by centres": (
        ssd("share_location: true background_label_id: 0 code_type: CENTER_SIZE keep_top_k: 40 "
            "confidence_threshold: 0.3 nms_param { nms_threshold: 0.45 top_k: 150 }"), IMAGE,
    ),
    "DetectionOutput by corners": (
        ssd("share_location: true background_label_id: 2 code_type: CORNER keep_top_k: 300 "
            "confidence_threshold: 0.1 nms_param { nms_threshold: 0.3 }"), IMAGE,
    ),
    "DetectionOutput by class": (
        ssd("share_location: false background_label_id: 0 code_type: CENTER_SIZE clip: true keep_top_k: 20 "
            "confidence_threshold: 0.5 nms_param { nms_threshold: 0.2 top_k: 30 }", boxes_per_prior=3), IMAGE,
    ),
    "ROIPooling": alone(
        "ROIPooling", "roi_pooling_param { pooled_h: 2 pooled_w: 4 spatial_scale: 0.125 }",
        x=normal(1, 3, 12, 20), rois=REGIONS,
    ),
    "PSROIPooling": alone(
        "PSROIPooling", "psroi_pooling_param { output_dim: 3 group_size: 2 spatial_scale: 0.125 }",
        x=normal(1, 12, 12, 20), rois=REGIONS,
    ),
    "Proposal": alone(  # OpenCV ignores min_size
        "Proposal", "proposal_param { min_size: 0 ratio: 0.5 ratio: 1 ratio: 2 scale: 2 scale: 4 scale: 8 "
        "pre_nms_topn: 500 post_nms_topn: 50 }", **PROPOSAL_INPUTS,
    ),
    "Interp by zooming": alone("Interp", "interp_param { zoom_factor: 3 }", x=normal(1, 2, 2, 3)),
    "Interp to a size": alone("Interp", "interp_param { height: 9 width: 4 }", x=normal(2, 2, 4, 6)),
    "ShuffleChannel": alone("ShuffleChannel", "shuffle_channel_param { group: 2 }", x=normal(2, 6, 2, 3)),
    "ConvolutionDepthwise": alone(
        "ConvolutionDepthwise", "convolution_param { num_output: 4 group: 4 kernel_size: 3 stride: 2 pad: 1 }",
        x=normal(2, 4, 5, 6),
    ),
    "ReLU6": alone("ReLU6", "", x=normal(1, 2, 3, 4) * 6),
}  # fmt: skip


def in_order(kind, y):
    """OpenCV pads its detections with zeros, and has its own order for them."""
    if not kind.startswith("DetectionOutput"):
        return y
    rows = y[0, 0][y[0, 0, :, 2] > 0]
    return rows[np.lexsort((-rows[:, 2], rows[:, 1]))]


def record():
    import cv2

    found = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for case, (text, inputs) in CASES.items():
            seeded(load(text, inputs)).save("net.caffemodel")
            net = cv2.dnn.readNetFromCaffe("net.prototxt", "net.caffemodel")
            for name, values in inputs.items():
                net.setInput(np.float32(values), name)
            found[case] = in_order(case, net.forward("y"))
    np.savez_compressed(RECORDING, **found)


if __name__ == "__main__":
    record()
