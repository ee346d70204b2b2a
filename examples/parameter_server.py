"""Asynchronous training with a parameter server. Start one process for each task:

python parameter_server.py --job_name=ps &
python parameter_server.py --job_name=worker --task_index=1 &
python parameter_server.py --job_name=worker --task_index=0
"""

import argparse

import numpy as np

import rtensor as tf

parser = argparse.ArgumentParser()
parser.add_argument("--ps_hosts", default="127.0.0.1:2222")
parser.add_argument("--worker_hosts", default="127.0.0.1:2223,127.0.0.1:2224")
parser.add_argument("--job_name", choices=["ps", "worker"], required=True)
parser.add_argument("--task_index", type=int, default=0)
flags = parser.parse_args()

cluster = tf.train.ClusterSpec({"ps": flags.ps_hosts.split(","), "worker": flags.worker_hosts.split(",")})
server = tf.train.Server(cluster, job_name=flags.job_name, task_index=flags.task_index)
if flags.job_name == "ps":
    print(server.target, flush=True)
    server.join()

with tf.device(tf.train.replica_device_setter(worker_device=f"/job:worker/task:{flags.task_index}", cluster=cluster)):
    x, y = tf.placeholder(tf.float32, [None]), tf.placeholder(tf.float32, [None])
    slope, intercept = tf.Variable(0.0), tf.Variable(0.0)
    loss = tf.reduce_mean(tf.square(slope * x + intercept - y))
    train = tf.train.GradientDescentOptimizer(0.1).minimize(loss, tf.train.get_or_create_global_step())

hooks = [tf.train.StopAtStepHook(last_step=100)]
with tf.train.MonitoredTrainingSession(server.target, is_chief=flags.task_index == 0, hooks=hooks) as session:
    while not session.should_stop():
        batch = np.random.normal(size=32)
        _, line = session.run([train, (slope, intercept)], {x: batch, y: 3 * batch + 2})
print("y = {:.2f} x + {:.2f}".format(*line))
