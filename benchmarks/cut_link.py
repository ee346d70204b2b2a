"""Training across network namespaces, with a link that is cut in mid-step: how soon the error comes, and what is lost.

python benchmarks/cut_link.py [shard | variables | between]

The link is that of a worker with a shard, that of the worker that also has the variables, or only the path between the
two. It needs Linux, `unshare`, `nsenter` and iproute2, and takes about a minute. The whole network is inside a new
namespace, which has no link to the machine's own.
"""

import logging
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import rtensor as tf

ROOT = str(Path(__file__).resolve().parents[1])
HUB, STEPS, SAVE_EVERY, CUT_IN = "10.0.0.1", 12, 5, 8
DASK, QUIET = [sys.executable, "-m", "dask"], ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def shell(*commands, prefix=()):
    for command in commands:
        subprocess.run([*prefix, *command.split()], check=True)


def start(stack, command, folder):
    environment = os.environ | {"PYTHONPATH": ROOT, "DASK_LOGGING__DISTRIBUTED": "critical"}
    process = stack.enter_context(subprocess.Popen(command, env=environment, cwd=folder, stdout=subprocess.PIPE))
    stack.callback(process.kill)
    return process


def start_cluster(stack, folder):
    """A bridge with the scheduler and the client, and three workers in a namespace each. The last is a spare."""
    assert list(psutil.net_if_stats()) == ["lo"], "this is not a new network namespace"
    shell("ip link set lo up", "ip link add hub type bridge", f"ip address add {HUB}/24 dev hub", "ip link set hub up")
    start(stack, [*DASK, "scheduler", "--host", HUB, "--port", "8786", *QUIET], folder)
    for number in range(3):
        holder = start(stack, ["unshare", "--net", "sh", "-c", "echo; exec sleep 1000"], folder)
        holder.stdout.readline()
        inside, host = ["nsenter", "--net", "--target", str(holder.pid)], f"10.0.0.1{number}"
        shell(f"ip link add link{number} type veth peer name eth0 netns {holder.pid}")
        shell(f"ip link set link{number} master hub up")
        shell("ip link set lo up", f"ip address add {host}/24 dev eth0", "ip link set eth0 up", prefix=inside)
        options = ["--host", host, "--no-nanny", "--nthreads", "1", "--local-directory", folder, *QUIET]
        start(stack, [*inside, *DASK, "worker", f"{HUB}:8786", *options], folder)


class Cutter(logging.Handler):
    """Cuts a link while a step runs. It notes when the session warns that it is recovering."""

    def __init__(self, kind):
        super().__init__(logging.WARNING)
        self.kind, self.cut_at, self.warned_after = kind, None, None

    def cut(self, session):
        hosts = [address.worker for address in session._tf_sess()._master.cluster.addresses.values()]
        self.links = [f"link{host.split(':')[1][-1]}" for host in hosts]
        if self.kind == "between":
            shell(*(f"bridge link set dev {link} isolated on" for link in self.links))
        else:
            shell(f"ip link set {self.links[self.kind == 'shard']} down")
        self.cut_at = time.monotonic()

    def emit(self, record):
        if self.cut_at and not self.warned_after:
            self.warned_after = time.monotonic() - self.cut_at
            if self.kind == "between":  # both workers still answer, so the new session would take them again
                shell(*(f"bridge link set dev {link} isolated off" for link in self.links))


def train(folder, cutter=None):
    """The steps that were made, and the variables after the last."""
    data = np.random.default_rng(0).standard_normal((20_000, 256), np.float32)
    with tf.Graph().as_default():
        tf.set_random_seed(0)
        x, step = tf.placeholder(tf.float32, [None, 256]), tf.train.create_global_step()
        hidden = tf.layers.batch_normalization(tf.layers.dense(x, 1024, tf.tanh), training=True)
        loss = tf.reduce_mean((tf.layers.dense(hidden, 1) - x[:, :1]) ** 2)
        outputs = [loss, tf.get_collection(tf.GraphKeys.UPDATE_OPS)]
        loss, updates = tf.distributed.data_parallel(outputs, {x: data}, workers=2, batch_size=8192)
        update, steps = tf.group(tf.train.AdamOptimizer().minimize(loss, step), updates), [0]
        options = {"checkpoint_dir": folder, "save_checkpoint_steps": SAVE_EVERY, "log_step_count_steps": None}
        with tf.train.MonitoredTrainingSession(f"dask://{HUB}:8786", **options) as session:
            while steps[-1] < STEPS:
                is_cut = cutter and len(steps) == CUT_IN
                if is_cut:
                    threading.Timer(0.02, cutter.cut, [session]).start()
                steps.append(int(session.run([update, step])[1]))
                if is_cut:
                    assert cutter.warned_after, "the step ended before the link was cut"
                    print(f"UnavailableError {cutter.warned_after:.1f} s after the cut")
                    print(f"training went on {time.monotonic() - cutter.cut_at:.1f} s after the cut")
            return steps[1:], session.run(tf.global_variables())


def main(kind):
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        start_cluster(stack, folder)
        _, expected = train(f"{folder}/whole")
        cutter = Cutter(kind)
        tf.get_logger().addHandler(cutter)
        steps, found = train(f"{folder}/cut", cutter)
    difference = max(np.abs(mine - theirs).max() for mine, theirs in zip(found, expected))
    print(f"steps: {steps}\nlargest difference from the variables of an unbroken run: {difference:g}")


if __name__ == "__main__":
    kind = sys.argv[1] if sys.argv[1:] else "shard"
    if sys.argv[2:] == ["--inside"]:
        main(kind)
    elif kind in ("shard", "variables", "between"):
        os.execvp("unshare", ["unshare", "--map-root-user", "--net", sys.executable, __file__, kind, "--inside"])
    else:
        sys.exit(__doc__)
