"""One engine on the first GPU, for `gpu.py`, which sets its environment.

    python workloads_gpu.py rtensor|torch|jax|tf2|cupy [NAME [explain]]
    python workloads_gpu.py cublas large_mlp

The last line printed is a JSON object: the workload's figures, or without one, the engine's version and its GPU.
"""

import functools
import importlib
import json
import sys

import numpy as np
import workloads

# A second of warm-up brings the GPU's clock up.
measure = functools.partial(workloads.measure, warm_s=1, timed_s=1)


def first_gpu():
    from rtensor._engine.backend import cuda

    gpus, reason = cuda.survey()
    return gpus[0] if gpus else sys.exit(reason)


def time_graph(tf, name, config=None, explains=False):
    with workloads.started(tf, name, "/gpu:0", config) as (session, fetches, feed):
        figures = measure(lambda: session.run(fetches, feed)[0])
        return dict(figures, explanation=workloads.explanation(tf, fetches, feed)) if explains else figures


def run_rtensor(name=None, explains=False):
    tf = workloads.load("rtensor")
    if name:
        return time_graph(tf, name, explains=explains)
    return {"gpu": first_gpu().model, "version": ""}  # `tf.__version__` is that of the API


def run_tensorflow(name=None):
    tf = workloads.load("tensorflow")
    gpus = tf.config.list_physical_devices("GPU") or sys.exit("TensorFlow finds no GPU.")
    tf.config.experimental.enable_tensor_float_32_execution(False)
    if name:  # it keeps a loop's counter on the host
        return time_graph(tf, name, tf.ConfigProto(allow_soft_placement=True))
    return {"gpu": tf.config.experimental.get_device_details(gpus[0])["device_name"], "version": tf.__version__}


def run_peer(engine, name=None):
    module = importlib.import_module(f"workloads_{engine}")
    gpu = module.use_gpu()
    return measure(getattr(module, name)()) if name else {"gpu": gpu, "version": sys.modules[engine].__version__}


def products_of(net, gpu):
    """Each product of a dense net's training step, with arrays for its result and its two factors."""
    from rtensor._engine.backend.cublas import Layout, Product

    def product(left, right, turn_left=False, turn_right=False):
        rows, depth = left.shape[::-1] if turn_left else left.shape
        columns = right.shape[0 if turn_right else 1]
        layouts = Layout(False, columns, 0), Layout(turn_left, left.shape[1], 0), Layout(turn_right, right.shape[1], 0)
        result = gpu.empty((rows, columns), left.dtype)
        return Product(left.dtype, 1, rows, depth, columns, *layouts), (result, left, right)

    for index, (weights, _) in enumerate(net.layers()[1]):
        # Half are zeros, as after a ReLU: the power that a GPU draws, and so its clock, depends on the data.
        x, upstream = (gpu.upload(np.maximum(workloads.normal(index, net.rows, size), 0)) for size in weights.shape)
        w = gpu.upload(weights)
        yield product(x, w)
        yield product(x, upstream, turn_left=True)
        if index:
            yield product(upstream, w, turn_right=True)


def run_cublas(name):
    """The products alone, as one CUDA graph, on arrays that are on the GPU already."""
    with first_gpu() as gpu:
        products = list(products_of({"large_mlp": workloads.LARGE_MLP}[name], gpu))

        def queue():
            for product, arrays in products:
                product.queue(gpu, *(array.address for array in arrays))

        def step():
            launch()
            gpu.wait()
            return 0

        queue()  # cuBLAS cannot start while a graph is recorded
        gpu.wait()
        launch = gpu.record(queue)
        return {"us": measure(step)["us"]}


if __name__ == "__main__":
    engine, *arguments = sys.argv[1:]
    runners = {"rtensor": run_rtensor, "tf2": run_tensorflow, "cublas": run_cublas}
    print(json.dumps(runners.get(engine, functools.partial(run_peer, engine))(*arguments)))
