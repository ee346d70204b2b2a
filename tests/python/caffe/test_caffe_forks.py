"""The layers of Caffe's forks, against OpenCV, and against values worked out by hand from the forks' definitions."""

import itertools
import math
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import rtensor as tf
from reference import caffe_forks
from reference.caffe_forks import CASES, IMAGE, PROPOSAL_INPUTS, convolution, layer, load, normal, priors, seeded
from rtensor import caffe


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def result(kind, settings="", phase=caffe.TEST, **inputs):
    return load(layer(kind, " ".join(inputs), settings), inputs, phase).forward()["y"]


def assert_close(found, expected):
    np.testing.assert_allclose(found, np.float32(expected), 1e-5, 1e-5, strict=True)


@pytest.mark.parametrize("case", CASES)
def test_a_layer_gives_what_opencv_gave(case):
    found = caffe_forks.in_order(case, seeded(load(*CASES[case])).forward()["y"])
    with np.load(caffe_forks.RECORDING) as recorded:
        np.testing.assert_allclose(found, recorded[case], 1e-5, 2e-5, strict=True)


X, SQUARE = normal(2, 4, 3, 2), np.arange(16).reshape(1, 1, 4, 4)
ONE_CELL = {"x": np.zeros((1, 1, 1, 1)), "image": np.zeros((1, 1, 10, 20))}


@pytest.mark.parametrize(("kind", "settings", "inputs", "expected"), [
    ("Normalize", "norm_param { scale_filler { value: 10 } }", {"x": [[3, 4], [0, 0]]}, [[6, 8], [0, 0]]),
    ("Normalize", "", {"x": X}, X / np.sqrt((X**2).sum((1, 2, 3), keepdims=True))),
    ("Permute", "permute_param { order: 2 }", {"x": X}, X.transpose(2, 0, 1, 3)),
    ("PriorBox", "prior_box_param { min_size: 4.9 }", ONE_CELL, [[[0.4, 0.3, 0.6, 0.7], [0.1] * 4]]),
    ("PriorBox", "prior_box_param { min_size: 4 img_size: 8 step_h: 4 step_w: 8 }", ONE_CELL,
     [[[0.25, 0, 0.75, 0.5], [0.1] * 4]]),
    ("Axpy", "", {"a": X[..., :1, :1], "x": X, "b": X**2}, X[..., :1, :1] * X + X**2),
    ("Axpy", "", {"a": X[..., 0, 0], "x": X, "b": X**2}, X[..., :1, :1] * X + X**2),
    ("ReLU6", "relu6_param { negative_slope: 0.5 }", {"x": [-2, 3, 7]}, [-1, 3, 6]),
    ("SeLu", "", {"x": [-math.log(2), 2]}, [-0.8790497, 2.101402]),
    ("SeLu", "selu_param { lambda: 2 alpha: 3 }", {"x": [-math.log(2), 2]}, [-3, 4]),
    ("SeLuDropout", "", {"x": X}, X),
    ("ConvolutionDepthwise", "convolution_param { num_output: 9 group: 1 kernel_size: 1 weight_filler { value: 2 } }",
     {"x": X}, 2 * X),
    ("DepthwiseConvolution", "convolution_param { num_output: 4 kernel_size: 1 weight_filler { value: 2 } }", {"x": X},
     2 * X),
    ("Interp", "interp_param { shrink_factor: 2 }", {"x": SQUARE}, [[[[0, 3], [12, 15]]]]),
    ("Interp", "interp_param { zoom_factor: 2 pad_beg: -1 pad_end: -1 }", {"x": SQUARE},
     [[[[5, 5.5, 6], [7, 7.5, 8], [9, 9.5, 10]]]]),
    ("Interp", "", {"x": SQUARE, "model": np.zeros((1, 2, 1, 3))}, [[[[0, 1.5, 3]]]]),
    ("Upsample", "upsample_param { scale: 3 }", {"x": X}, X.repeat(3, 2).repeat(3, 3)),
    ("Upsample", "upsample_param { pad_out_w: true }", {"x": [[[[1, 2]], [[3, 4]]]], "mask": [[[[3, 2]], [[1, 1]]]]},
     [[[[0, 0, 2], [1, 0, 0]], [[0, 4, 0], [0, 0, 0]]]]),
    ("Upsample", "upsample_param { upsample_h: 1 upsample_w: 2 }",
     {"x": [[[[5]]], [[[6]]]], "mask": [[[[1]]], [[[0]]]]},
     [[[[0, 5]]], [[[6, 0]]]]),
    ("BN", "bn_param { bn_mode: INFERENCE scale_filler { value: 2 } shift_filler { value: 1 } }", {"x": X}, 2 * X + 1),
    ("BN", "bn_param { scale_filler { value: 2 } }", {"x": [[1, 8], [5, 0]]}, [[-2, 2], [2, -2]]),
    ("BN", "bn_param { frozen: true eps: 3 slope_filler { value: 6 } bias_filler { value: 1 } }", {"x": X}, 3 * X + 1),
    ("SmoothL1Loss", "smooth_l1_loss_param { sigma: 2 }", {"x": [[0.2], [3]], "t": [[0], [1]]}, (0.08 + 1.875) / 2),
    ("SmoothL1Loss", "", {"x": [[1, 3]], "t": [[0, 0]], "inside": [[0.5, 1]], "outside": [[8, 2]]}, 1 + 5),
    ("Pooling", "pooling_param { kernel_size: 3 stride: 2 ceil_mode: false }", {"x": SQUARE}, [[[[10]]]]),
    ("Pooling", "pooling_param { kernel_size: 3 stride: 2 ceil_mode: true }", {"x": SQUARE}, [[[[10, 11], [14, 15]]]]),
    ("Dropout", "dropout_param { dropout_ratio: 0.25 scale_train: false }", {"x": [4, 8]}, [3, 6]),
    ("SoftmaxWithLoss", "loss_param { weight_by_label_freqs: true class_weighting: [1, 5] ignore_label: 7 }",
     {"x": np.zeros((3, 2)), "labels": [0, 1, 7]}, 3 * math.log(2)),
    ("Reorg", "reorg_param { stride: 2 }", {"x": np.arange(16).reshape(1, 4, 2, 2)},
     np.reshape([0, 2, 8, 10, 1, 3, 9, 11, 4, 6, 12, 14, 5, 7, 13, 15], (1, 16, 1, 1))),
    ("Reorg", "reorg_param { stride: 2 reverse: true }", {"x": np.arange(8).reshape(1, 4, 1, 2)},
     [[[[0, 2, 1, 3], [4, 6, 5, 7]]]]),
])  # fmt: skip
def test_a_layer_gives_the_values_of_its_definition(kind, settings, inputs, expected):
    assert_close(result(kind, settings, **inputs), expected)


def test_segnet_puts_each_maximum_back_and_overlapping_windows_share_its_gradient():
    x = np.float32([[[[1, 2, 9, 3, 4], [0, 0, 0, 0, 5]]]])
    text = layer("Pooling", "x", "pooling_param { kernel_h: 2 kernel_w: 3 stride: 2 }", "pooled mask")
    text += layer("Upsample", "pooled mask", "upsample_param { upsample_h: 2 upsample_w: 5 }")
    net = load(f"force_backward: true {text}", {"x": x})
    assert_close(net.forward()["y"], x * (x == 9))
    assert_close(net.backward(y=x)["x"], 2 * x * (x == 9))


def test_dropout_can_sample_in_the_test_phase():
    assert set(result("Dropout", "dropout_param { sample_weights_test: true }", x=np.ones(200))) == {0, 2}


def test_dropout_without_scale_train_only_masks_in_training():
    assert set(result("Dropout", "dropout_param { scale_train: false }", caffe.TRAIN, x=np.ones(200))) == {0, 1}


def test_selu_dropout_shifts_and_scales_what_it_keeps_and_what_it_drops():
    y = result("SeLuDropout", "selu_dropout_param { dropout_ratio: 0.5 alpha: -4 }", caffe.TRAIN, x=np.ones(200))
    assert_close(np.unique(y), np.array([-2, 3]) / math.sqrt(4.5))


@pytest.mark.parametrize(("offsets", "scores", "count", "first"), [
    (84, 42, 21, [[-15.5, -15.5, 15.5, 15.5], [-7.5, -15.5, 23.5, 15.5]]),
    (12, 84, 3, [[0, 0, 32, 32], [-16, -16, 48, 48]]),
], ids=["FaceBoxes", "SSD with 28 classes"])  # fmt: skip
def test_the_priors_of_faceboxes_are_told_from_those_of_ssd(offsets, scores, count, first):
    text = convolution("x", "offsets", offsets) + convolution("x", "scores", scores)
    text += priors("min_size: [32, 64, 128] step: 32") + priors("min_size: 256 step: 64", "coarse")
    out = load(text, {"x": np.zeros((1, 1, 1, 1)), "image": np.zeros((1, 1, 32, 32))}).forward()
    found, margin = out["y"][0, 0].reshape(count, 4) * 32, 0.5 * (count == 21)
    assert_close(found[:2], first)
    assert_close(found[-1], [-48 + margin] * 2 + [80 - margin] * 2)
    assert_close(out["coarse"][0, 0] * 32, [-96 + margin] * 2 + [160 - margin] * 2)


def test_bn_of_pspnet_keeps_statistics_that_the_solver_leaves_alone():
    text = layer("BN", "x", "bn_param { momentum: 0.75 slope_filler { value: 1 } } loss_weight: 1")
    load(text, {"x": np.zeros((2, 1))})
    solver = caffe.get_solver(caffe.SolverParameter(net="net.prototxt", base_lr=1, lr_policy="fixed", weight_decay=0.5))
    solver.net.blobs["x"].data = [[2], [6]]
    solver.step(1)
    assert_close(np.ravel([blob.data for blob in solver.net.params["y"]]), [0.5, -2, 1, 1])


def pooled_by_loops(x, rois, parts, scale):
    """ROIPooling, bin by bin."""
    y = np.zeros((len(rois), x.shape[1], parts, parts), np.float32)
    for (index, (image, *box)), row, column in itertools.product(enumerate(rois), range(parts), range(parts)):
        left, top, right, bottom = (int(math.copysign(math.floor(abs(at * scale) + 0.5), at)) for at in box)
        cuts = []
        for first, last, part in [(top, bottom, row), (left, right, column)]:
            step = np.float32(max(last - first + 1, 1)) / parts
            cuts.append(slice(max(first + math.floor(part * step), 0), max(first + math.ceil((part + 1) * step), 0)))
        if (window := x[int(image), :, cuts[0], cuts[1]]).size:
            y[index, :, row, column] = window.max((1, 2))
    return y


@pytest.mark.parametrize(
    ("shape", "parts", "jit"), [((9, 28), 1, "never"), ((1, 3), 2, "never"), ((30, 11), 7, "always")]
)
def test_roi_pooling_takes_regions_of_any_size_and_place(shape, parts, jit, monkeypatch):
    monkeypatch.setenv("RTENSOR_JIT", jit)
    random, x = np.random.default_rng(0), normal(2, 2, *shape)
    rois = np.c_[random.integers(0, 2, 80), random.integers(-15, 30, (80, 2)), random.integers(-5, 110, (80, 2))]
    settings = f"roi_pooling_param {{ pooled_h: {parts} pooled_w: {parts} spatial_scale: 0.5 }}"
    assert_close(result("ROIPooling", settings, x=x, rois=rois), pooled_by_loops(x, rois, parts, 0.5))


DISTINCT = np.random.default_rng(0).permutation(160).reshape(2, 4, 4, 5) / 16
REGIONS = {"x": DISTINCT, "rois": [[1, 0, 0, 4, 3], [0, 1, 1, 9, 2], [1, 2, 0, 3, 3]]}
SMOOTH = [
    ("Normalize", "norm_param { across_spatial: false channel_shared: false }", {"x": X}),
    ("Permute", "permute_param { order: [0, 2, 3, 1] }", {"x": X}),
    ("ROIPooling", "roi_pooling_param { pooled_h: 2 pooled_w: 1 }", REGIONS),
    ("PSROIPooling", "psroi_pooling_param { output_dim: 1 group_size: 2 spatial_scale: 1 }", REGIONS),
    ("Upsample", "", {"x": X, "mask": np.broadcast_to([[0, 7], [9, 10], [20, 18]], X.shape)}),
    ("BN", "", {"x": X}),
    ("SeLu", "", {"x": X}),
    ("ShuffleChannel", "shuffle_channel_param { group: 2 }", {"x": X}),
    ("Interp", "interp_param { zoom_factor: 2 }", {"x": X}),
    ("Axpy", "", {"a": X[..., :1, :1], "x": X, "b": X}),
]


@pytest.mark.parametrize(("kind", "settings", "inputs"), SMOOTH, ids=[row[0] for row in SMOOTH])
def test_gradients_match_finite_differences(kind, settings, inputs):
    net = seeded(load("force_backward: true " + layer(kind, " ".join(inputs), settings), inputs))
    weights = normal(*net.forward()["y"].shape, seed=2)
    net.backward(y=weights)
    for blob in [net.blobs["x"], *net.params.get("y", ())]:
        start, step, ends = blob.data.copy(), np.sign(normal(*blob.shape, seed=3)) / 200, []
        for values in (start + step, start - step, start):
            blob.data = values
            ends.append(np.vdot(net.forward()["y"], np.float64(weights)))
        assert np.vdot(blob.diff, 2 * step) == pytest.approx(ends[0] - ends[1], rel=0.01)


@pytest.mark.parametrize(("kind", "settings", "inputs"), SMOOTH, ids=[row[0] for row in SMOOTH])
def test_a_graph_takes_batches_of_any_size(kind, settings, inputs):
    net = seeded(load(layer(kind, " ".join(inputs), settings), inputs))
    with tf.Graph().as_default(), tf.Session() as session:
        fed = {name: tf.placeholder(tf.float32, [None, *np.shape(x)[1:]]) for name, x in inputs.items()}
        y = caffe.GraphModel(net)(**fed)["y"]
        session.run(tf.global_variables_initializer())
        assert_close(session.run(y, {fed[name]: x for name, x in inputs.items()}), net.forward()["y"])


def detected(settings, scores, boxes, offsets=0):
    """For one class, and no background."""
    scores, boxes = np.atleast_2d(scores), np.ravel(boxes)
    inputs = {"offsets": np.zeros((len(scores), boxes.size)) + offsets, "scores": scores}
    settings = f"detection_output_param {{ num_classes: 1 background_label_id: -1 {settings} }}"
    return result("DetectionOutput", settings, **inputs, priors=[[boxes, np.full(boxes.size, 0.5)]])[0, 0]


def test_detections_are_numbered_by_image_and_none_gives_rows_of_minus_one():
    box = [0, 0, 1, 1]
    assert_close(detected("confidence_threshold: 0.5", [[0.5], [0.75]], box), [[1, 0, 0.75, *box]])
    assert_close(detected("confidence_threshold: 0.8", [[0.5], [0.75]], box), [[0, *[-1] * 6], [1, *[-1] * 6]])


def test_offsets_can_be_in_units_of_the_default_box_and_hold_the_variance():
    assert_close(detected("code_type: CORNER_SIZE", 1, [0, 0, 2, 4], 1)[0, 3:], [1, 2, 3, 6])
    assert_close(detected("variance_encoded_in_target: true", 1, [0, 0, 2, 4], 1)[0, 3:], [1, 1, 3, 5])


@pytest.mark.parametrize(("eta", "scores"), [(1, [3, 2, 1]), (0.8, [3, 2])])
def test_eta_lowers_the_threshold_with_each_box_kept(eta, scores):
    boxes = [[0, 0, 1, 1], [5, 5, 6, 6], [0, 0, 1, 0.6]]
    assert_close(detected(f"nms_param {{ nms_threshold: 0.8 eta: {eta} }}", [3, 2, 1], boxes)[:, 2], scores)


def test_yolo_places_boxes_in_their_cells_and_suppresses_across_classes():
    grid = np.zeros((2, 7, 1, 2))
    grid[:, 4], grid[1, 2:, 0, 1] = -20, [math.log(2), 0, 20, 0, math.log(3)]
    common = "num_classes: 2 num_box: 1 confidence_threshold: 0.1"
    second = f"yolo_detection_output_param {{ {common} biases: [0.5, 0.25] }}"
    third = (
        f"yolov3_detection_output_param {{ {common} biases: [9, 9, 4, 2] mask: 1 anchors_scale: 8 mask_group_num: 1 }}"
    )
    for kind, settings in [("YoloDetectionOutput", second), ("Yolov3DetectionOutput", third)]:
        assert_close(result(kind, settings, x=grid), [[[[1, 2, 0.75, 0.5, 0.375, 1, 0.625]]]])


def python_proposals(text="'feat_stride': 16", tops="y", bottoms="scores offsets about"):
    settings = f'python_param {{ module: "rpn.proposal_layer" layer: "ProposalLayer" param_str: "{text}" }}'
    return layer("Python", bottoms, settings, tops)


def test_proposals_start_from_the_published_anchors():
    scores, offsets = np.zeros((1, 18, 1, 1)), np.zeros((1, 36, 1, 1))
    scores[0, [9, 17], 0, 0] = 2, 1
    offsets[0, :2, 0, 0], offsets[0, 32:34, 0, 0] = 1, 1  # by their own size, to come inside the image
    net = load(python_proposals(tops="y odds"), {"scores": scores, "offsets": offsets, "about": [[2000, 2000, 1]]})
    out = net.forward()
    assert_close(out["y"][:2], [[0, -84 + 184, -40 + 96, 100 + 184, 56 + 96], [0, 184, 360, 184 + 352, 360 + 704]])
    assert_close(out["odds"][:2], [[2], [1]])


@pytest.mark.parametrize("text", [
    r"'feat_stride': 16 \n'scales': !!python/tuple [2, 4, 8]", "{feat_stride: 16, scales: [2,4,8], ratios: [.5, 1, 2]}",
])  # fmt: skip
def test_the_python_proposal_layer_is_served_without_its_module(text):
    found = load(python_proposals(text), PROPOSAL_INPUTS).forward()["y"]
    built_in = result("Proposal", "proposal_param { scale: [2, 4, 8] }", **PROPOSAL_INPUTS)
    assert len(found) > 100
    assert (found[:, 3:] - found[:, 1:3]).min() >= 15
    assert_close(found, built_in[: len(found)])


def test_a_proposal_module_that_exists_is_not_passed_over_in_silence(tmp_path, monkeypatch):
    Path("rpn").mkdir()
    Path("rpn/proposal_layer.py").write_text("print 'Python 2'")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(caffe.CaffeError, match="allow_python_layers"):
        load(python_proposals(), PROPOSAL_INPUTS)
    with pytest.warns(UserWarning, match="built-in proposal layer runs"):
        assert load(python_proposals(), PROPOSAL_INPUTS, allow_python_layers=True).forward()["y"].shape[1] == 5
    del sys.modules["rpn"]


def test_faster_rcnn_follows_the_number_of_proposals_even_to_none():
    text = convolution("x", "scores", 18) + convolution("x", "offsets", 36) + python_proposals(tops="rois")
    text += layer("ROIPooling", "x rois", "roi_pooling_param { pooled_h: 2 pooled_w: 2 spatial_scale: 0.0625 }", "bins")
    inputs = {"x": X[:1], "about": [[0, 0, 0]]}
    net = load(text + layer("InnerProduct", "bins", "inner_product_param { num_output: 3 }"), inputs)
    seeded(net)
    counts = set()
    for about in ([48, 32, 1], [500, 500, 1], [48, 32, 9]):
        y = net.forward(x=X[:1], about=[about])["y"]
        bins = pooled_by_loops(X[:1], net.blobs["rois"].data, 2, 0.0625).reshape(-1, 16)
        assert_close(y, bins @ net.params["y"][0].data.T + net.params["y"][1].data)
        counts.add(len(y))
    assert len(counts) == 3
    assert 0 in counts


def test_dense_image_data_moves_images_and_labels_alike():
    pixels = np.arange(24, dtype=np.uint8).reshape(4, 6)
    Image.fromarray(np.dstack([pixels, pixels * 2, pixels * 3])).save("image.png")
    Image.fromarray(pixels).save("labels.png")
    Path("list.txt").write_text("image.png labels.png\n")

    def batch(settings):
        settings = f'dense_image_data_param {{ source: "list.txt" batch_size: 40 {settings} }}'
        return load(layer("DenseImageData", "", settings, "x y"), {}).forward().values()

    images, labels = batch("mirror: true crop_height: 3 crop_width: 6")
    assert_close(images, labels * [[[3]], [[2]], [[1]]])
    assert len(set(labels[:, 0, 0, 0]) & {0, 5, 6, 11}) > 2
    _, labels = batch("new_height: 2 new_width: 3")
    assert_close(labels[0, 0], pixels[::2, ::2])


@pytest.mark.parametrize(("text", "complaint"), [
    (layer("Permute", "x", "permute_param { order: [1, 1] }"), "different axes"),
    (priors(""), "positive min_size"),
    (priors("min_size: 4 max_size: 3"), "greater max_size"),
    (priors("min_size: 4 step_h: 3"), "positive along both axes"),
    (priors("min_size: 4 variance: [1, 2]"), "one positive variance, or four"),
    (priors("min_size: 4", "p") + layer("DetectionOutput", "image x p", "detection_output_param { num_classes: 2 }"),
     "For 42 default boxes it needs 168 numbers"),
    (layer("DetectionOutput", "x"), "cannot take 1 bottoms"),
    (layer("Proposal", "x x x"), r"For 9 anchors it needs the bottoms \(1, 18, 6, 7\)"),
    (python_proposals("'feat_stride': 16, 'top_n': 5", bottoms="x x x"), "takes feat_stride, ratios and scales"),
    (layer("ROIPooling", "x image", "roi_pooling_param { pooled_h: 1 pooled_w: 1 }"), "rows of an image and a box"),
    (layer("ShuffleChannel", "x", "shuffle_channel_param { group: 3 }"), "3 groups must divide 4"),
    (layer("Interp", "x", "interp_param { zoom_factor: 2000000000 }"), "cannot have the shape"),
    (layer("Upsample", "x x", "upsample_param { scale: 4000000000 }"), "cannot have the shape"),
    (layer("ROIPooling", "x x", "roi_pooling_param { pooled_h: 4000000000 pooled_w: 1 }"), "cannot have the shape"),
    (layer("Interp", "x"), "needs a zoom_factor"),
    (layer("Upsample", "x x"), r"is not in \[0, 168\)"),
    (layer("Yolov3DetectionOutput", "x"), r"shape \(1, 75, \?, \?\)"),
])  # fmt: skip
def test_a_wrong_layer_is_named(text, complaint):
    with pytest.raises(caffe.CaffeError, match=f"Layer 'y' .* in net.prototxt: .*{complaint}"):
        load(text, IMAGE).forward()
