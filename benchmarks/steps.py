"""Time workloads on one engine, in this process. `run.py` starts it in that engine's environment.

    python steps.py ENGINE WARM_SECONDS TIMED_SECONDS NAME ...

A family of workloads is a module with a dict `WORKLOADS`, in TensorFlow 1's API. Its twins are the functions of the
same names in FAMILY_jax.py, FAMILY_torch.py and FAMILY_onnx.py. Prints the figures of each workload as JSON.
"""

import contextlib
import importlib
import json
import os
import sys
import time
import traceback
from pathlib import Path

import numpy as np
import workloads

FOLDER = Path(__file__).resolve().parent
FAMILIES = ["workloads", "statistical", "networks", "sequences"]
#: For each workload, its family.
WORKLOADS = {name: family for family in FAMILIES for name in importlib.import_module(family).WORKLOADS}
#: `torch.compile` would unroll the Python loops of the first, for many minutes. It takes no sparse tensors.
NOT_FOR_INDUCTOR = {"loop", "kalman", "leapfrog", "lstm_lengths", "gru_fed", "graph", "embeddings"}
#: XLA compiles again for every length, which takes minutes.
NOT_FOR_XLA = {"lstm_lengths", "gru_fed"}
GRAPH_ENGINES = ("rtensor", "tf1", "tf2", "xla")
XLA_FLAGS = "--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit --tf_xla_min_cluster_size=1 --tf_xla_enable_lazy_compilation=0"


@contextlib.contextmanager
def started(tf, name):
    """A workload's session, its fetches, and the feeds of one step: that may be a pass over many batches."""
    with tf.Graph().as_default(), tf.Session() as session:
        fetches, feed = importlib.import_module(WORKLOADS[name]).WORKLOADS[name](tf)
        session.run(tf.global_variables_initializer())
        yield session, fetches, [feed] if isinstance(feed, dict) else feed


def time_graph(engine, name, seconds):
    if engine == "xla" and name in NOT_FOR_XLA:
        return None
    tf = workloads.load("rtensor" if engine == "rtensor" else "tensorflow")
    if engine == "xla":  # it compiles neither reference variables nor the old loops
        tf.enable_resource_variables()
        tf.enable_control_flow_v2()
    with started(tf, name) as (session, fetches, feeds):
        feed = feeds[-1]
        if len(feeds) == 1:
            figures = workloads.measure(lambda: session.run(fetches, feed)[0], *seconds)
        else:
            figures = workloads.measure(lambda: np.mean([session.run(fetches, x)[0] for x in feeds]), *seconds)
        return dict(figures, tier=workloads.tier(tf, fetches, feed)) if engine == "rtensor" else figures


def time_twin(engine, name, seconds):
    """`None` if the engine has no twin of this workload."""
    module = f"{WORKLOADS[name]}_{'torch' if engine == 'inductor' else engine}"
    if not (FOLDER / f"{module}.py").exists() or (engine == "inductor" and name in NOT_FOR_INDUCTOR):
        return None
    if engine == "inductor":
        importlib.import_module("workloads_torch").compiles = True
        importlib.import_module("torch").compiler.reset()
    twin = getattr(importlib.import_module(module), name, None)
    return twin and workloads.measure(twin(), *seconds)


def time_all(engine, names, seconds):
    for name in names:
        start = time.perf_counter()
        try:
            with contextlib.redirect_stdout(sys.stderr):
                figures = (time_graph if engine in GRAPH_ENGINES else time_twin)(engine, name, seconds)
        except Exception:
            figures = {"error": traceback.format_exc()}
        if figures:
            yield name, dict(figures, wall_s=time.perf_counter() - start)


if __name__ == "__main__":
    os.environ["TORCHINDUCTOR_FREEZING"] = "1"  # it packs the weights for inference
    if sys.argv[1] == "xla":
        os.environ["TF_XLA_FLAGS"] = XLA_FLAGS
    print(json.dumps(dict(time_all(sys.argv[1], sys.argv[4:], [float(x) for x in sys.argv[2:4]]))))
