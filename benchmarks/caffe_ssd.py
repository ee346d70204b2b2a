"""MobileNet-SSD's forward pass, beside OpenCV 4's `dnn`: python benchmarks/caffe_ssd.py [PROTOTXT CAFFEMODEL]

It needs `opencv-python-headless<5`. Without files, it writes the published net of 21 classes, with seeded weights. Each
side reads the same files in a process of its own, and their detections must agree. The sides take turns, three times.
A time is the best of their medians after warming up, from the image to the detections; CPU time is that of all threads.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

CLASSES, WARM_UP, REPEATS = 21, 25, 40
#: The outputs and the stride of each depthwise block.
BLOCKS = [(64, 1), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2), *[(512, 1)] * 5, (1024, 2), (1024, 1)]


def mobilenet_ssd(caffe):
    layers, net = caffe.layers, caffe.NetSpec()

    def unit(x, outputs, size, stride=1, group=1):
        x = layers.Convolution(x, num_output=outputs, kernel_size=size, stride=stride, pad=size // 2, group=group)
        return layers.ReLU(x, in_place=True)

    def head(x, outputs):
        return layers.Flatten(
            layers.Permute(layers.Convolution(x, num_output=outputs, kernel_size=1), order=[0, 2, 3, 1])
        )

    net.data = layers.Input(shape={"dim": [1, 3, 300, 300]})
    maps, channels = [unit(net.data, 32, 3, 2)], 32
    for outputs, stride in BLOCKS:
        maps.append(unit(unit(maps[-1], channels, 3, stride, group=channels), outputs, 1))
        channels = outputs
    maps = [maps[11], maps[13]]
    for outputs in (512, 256, 256, 128):
        maps.append(unit(unit(maps[-1], outputs // 2, 1), outputs, 3, 2))

    offsets, scores, priors = [], [], []
    for level, x in enumerate(maps):
        size, count = 60 + 45 * level, 6 if level else 3
        more = {"max_size": min(size + 45, 300), "aspect_ratio": [2, 3]} if level else {"aspect_ratio": 2}
        priors.append(
            layers.PriorBox(x, net.data, min_size=size, clip=False, flip=True, variance=[0.1, 0.1, 0.2, 0.2], **more)
        )
        offsets.append(head(x, count * 4))
        scores.append(head(x, count * CLASSES))
    odds = layers.Softmax(layers.Reshape(layers.Concat(*scores), shape={"dim": [0, -1, CLASSES]}), axis=2)
    net.detection_out = layers.DetectionOutput(
        layers.Concat(*offsets), layers.Flatten(odds), layers.Concat(*priors, axis=2), num_classes=CLASSES,
        nms_param={"nms_threshold": 0.45, "top_k": 100}, code_type=caffe.params.PriorBox.CENTER_SIZE, keep_top_k=100,
        confidence_threshold=0.25, share_location=True, background_label_id=0,
    )  # fmt: skip
    return net.to_proto()


def write_files(folder):
    """The weights keep the scale of the activations, and favour the background, as trained ones do."""
    from rtensor import caffe

    prototxt, weights, random = folder / "ssd.prototxt", folder / "ssd.caffemodel", np.random.default_rng(0)
    prototxt.write_text(str(mobilenet_ssd(caffe)))
    net = caffe.Net(prototxt, caffe.TEST)
    for filters, biases in net.params.values():
        filters.data = random.normal(0, (2 / filters.data[0].size) ** 0.5, filters.shape)
        if biases.count % CLASSES == 0:
            filters.data *= 4
            biases.data[::CLASSES] = 8.5
    net.save(weights)
    return prototxt, weights


def with_rtensor(prototxt, weights):
    from rtensor import caffe

    net = caffe.Net(prototxt, caffe.TEST, weights=weights)
    return lambda image: net.forward(data=image)["detection_out"]


def with_opencv(prototxt, weights):
    import cv2

    net = cv2.dnn.readNetFromCaffe(prototxt, weights)
    return lambda image: net.setInput(image) or net.forward()


SIDES = {"OpenCV": with_opencv, "rtensor": with_rtensor}


def measure(side, *files):
    detect = SIDES[side](*files)
    image = np.random.default_rng(1).uniform(-1, 1, (1, 3, 300, 300)).astype(np.float32)
    walls, cpus = [], []
    for _ in range(WARM_UP + REPEATS):
        wall, cpu = time.perf_counter(), time.process_time()
        rows = detect(image)[0, 0]
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    times = {"wall": statistics.median(walls[WARM_UP:]), "cpu": statistics.median(cpus[WARM_UP:]), "first": walls[0]}
    print(json.dumps({**times, "found": sorted(rows[rows[:, 2] > 0].tolist())}))


def compare(files):
    runs = {side: [] for side in SIDES}
    for side in [*SIDES] * 3:
        runs[side].append(json.loads(subprocess.check_output([sys.executable, __file__, "--side", side, *files])))
    theirs, ours = (own[0]["found"] for own in runs.values())
    np.testing.assert_allclose(ours, theirs, atol=1e-3)
    print(f"{len(ours)} detections agree.\n{'':<10}{'median (ms)':>12}{'CPU (ms)':>12}{'first (ms)':>12}")
    for side, own in runs.items():
        print(
            f"{side:<10}" + "".join(f"{min(run[key] for run in own) * 1e3:12.1f}" for key in ("wall", "cpu", "first"))
        )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--side"]:
        measure(*sys.argv[2:])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            compare(sys.argv[1:] or write_files(Path(scratch)))
