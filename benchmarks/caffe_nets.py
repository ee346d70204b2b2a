"""LeNet's training step and ResNet-50's forward pass, beside Caffe 1.0: python benchmarks/caffe_nets.py CAFFE_PYTHON

Each side runs the same pycaffe calls on the same files, in a process of its own. Caffe runs with one BLAS thread and
with all, and its better time counts. A time is the median after warming up; memory is the peak of the whole process.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]


def lenet(caffe):
    layers, net, xavier = caffe.layers, caffe.NetSpec(), {"weight_filler": {"type": "xavier"}}
    x, net.label = layers.MemoryData(batch_size=64, channels=1, height=28, width=28, ntop=2)
    for outputs in (20, 50):
        x = layers.Pooling(layers.Convolution(x, num_output=outputs, kernel_size=5, **xavier), kernel_size=2, stride=2)
    x = layers.ReLU(layers.InnerProduct(x, num_output=500, **xavier), in_place=True)
    net.loss = layers.SoftmaxWithLoss(layers.InnerProduct(x, num_output=10, **xavier), net.label)
    return net.to_proto()


def resnet50(caffe):
    layers, net = caffe.layers, caffe.NetSpec()

    def unit(x, outputs, size, stride=1, relu=True, bias=False):
        x = layers.Convolution(x, num_output=outputs, kernel_size=size, stride=stride, pad=size // 2, bias_term=bias)
        x = layers.Scale(layers.BatchNorm(x, in_place=True), bias_term=True, in_place=True)
        return layers.ReLU(x, in_place=True) if relu else x

    net.data = layers.Input(shape={"dim": [1, 3, 224, 224]})
    x = layers.Pooling(unit(net.data, 64, 7, 2, bias=True), kernel_size=3, stride=2)
    for width, blocks in [(64, 3), (128, 4), (256, 6), (512, 3)]:
        for block in range(blocks):
            stride = 2 if block == 0 and width > 64 else 1
            shortcut = x if block else unit(x, 4 * width, 1, stride, relu=False)
            branch = unit(unit(unit(x, width, 1, stride), width, 3), 4 * width, 1, relu=False)
            x = layers.ReLU(layers.Eltwise(shortcut, branch), in_place=True)
    net.scores = layers.InnerProduct(layers.Pooling(x, pool=caffe.params.Pooling.AVE, kernel_size=7), num_output=1000)
    net.prob = layers.Softmax(net.scores)
    return net.to_proto()


def write_files(caffe):
    random = np.random.RandomState(0)
    Path("lenet.prototxt").write_text(str(lenet(caffe)))
    Path("resnet50.prototxt").write_text(str(resnet50(caffe)))
    Path("solver.prototxt").write_text(
        'net: "lenet.prototxt" base_lr: 0.01 momentum: 0.9 weight_decay: 0.0005 lr_policy: "inv" gamma: 0.0001 '
        "power: 0.75 solver_mode: CPU"
    )
    caffe.Net("lenet.prototxt", caffe.TRAIN).save("lenet.caffemodel")
    net = caffe.Net("resnet50.prototxt", caffe.TEST)
    for data in (blob.data for blobs in net.params.values() for blob in blobs):
        is_vector = data.ndim == 1
        data[...] = random.uniform(0.2, 1, data.shape) if is_vector else random.randn(*data.shape) / data[0].size ** 0.5
    net.save("resnet50.caffemodel")


def timed(call, warm_up, repeats):
    """`result` is from the first call, so that the two sides can be compared."""
    seconds, results = [], []
    for _ in range(warm_up + repeats):
        start = time.perf_counter()
        results.append(float(call()))
        seconds.append(time.perf_counter() - start)
    return {"result": results[0], "first": seconds[0], "median": statistics.median(seconds[warm_up:])}


def train_lenet(caffe):
    random, solver = np.random.RandomState(0), caffe.get_solver("solver.prototxt")
    solver.net.copy_from("lenet.caffemodel")
    data, labels = random.rand(1280, 1, 28, 28).astype("f"), random.randint(0, 10, 1280).astype("f")
    solver.net.set_input_arrays(data, labels)
    return timed(lambda: solver.step(1) or solver.net.blobs["loss"].data, 130, 70)


def run_resnet50(caffe):
    net = caffe.Net("resnet50.prototxt", caffe.TEST, weights="resnet50.caffemodel")
    image = np.random.RandomState(0).randn(1, 3, 224, 224).astype("f")
    return timed(lambda: net.forward(data=image)["prob"].max(), 32, 9)


def in_child(python, job, folder, **variables):
    command = [python, "-W", "ignore", str(Path(__file__).resolve()), "--job", job.__name__]
    environment = {**os.environ, "GLOG_minloglevel": "2", **variables}
    return json.loads(subprocess.check_output(command, cwd=folder, env=environment))


def main(caffe_python):
    stand_in = str(ROOT / "rtensor" / "_dropin" / "stand_in")
    with tempfile.TemporaryDirectory() as folder:
        in_child(caffe_python, write_files, folder)
        print(f"{'':<26}{'median (ms)':>12}{'first (ms)':>12}{'peak (MB)':>11}")
        for job in (train_lenet, run_resnet50):
            runs = [in_child(caffe_python, job, folder, OPENBLAS_NUM_THREADS=str(n)) for n in (1, os.cpu_count())]
            theirs = min(runs, key=lambda run: run["median"])
            ours = in_child(sys.executable, job, folder, PYTHONPATH=stand_in)
            np.testing.assert_allclose(ours["result"], theirs["result"], rtol=1e-3)
            for side, run in [("Caffe", theirs), ("rtensor", ours)]:
                times = f"{run['median'] * 1e3:12.1f}{run['first'] * 1e3:12.1f}"
                print(f"{job.__name__:<16}{side:<10}{times}{run['peak']:11.0f}")
            print(f"{'':<16}{theirs['median'] / ours['median']:.1f} times as fast", flush=True)


def run_job(name):
    import caffe

    found = globals()[name](caffe) or {}
    print(json.dumps({**found, "peak": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    run_job(sys.argv[2]) if sys.argv[1] == "--job" else main(sys.argv[1])
