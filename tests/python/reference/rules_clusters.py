"""Cluster specs, and where the device setter puts ops."""

JOBS = {"worker": ["a:1", "b:2"], "ps": {0: "c:3", 2: "d:4"}}


def cluster_spec(tf):
    spec = tf.train.ClusterSpec(JOBS)
    listed = [[spec.num_tasks(job), spec.task_indices(job), spec.job_tasks(job)] for job in spec.jobs]
    flags = [bool(spec), bool(tf.train.ClusterSpec({})), spec == tf.train.ClusterSpec(spec)]
    return [str(spec), spec.jobs, listed, spec.task_address("ps", 2), flags]


def setter_without_servers(tf):
    return [tf.train.replica_device_setter(), tf.train.replica_device_setter(cluster={"worker": ["a:1"]})]


def setter_deals_variables_out(tf):
    with tf.device(tf.train.replica_device_setter(cluster=JOBS, worker_device="/job:worker/task:1")):
        made = [tf.Variable(1.0), tf.Variable(2.0)]
        with tf.device("/job:other"):
            made.append(tf.Variable(3.0))
        with tf.device("/cpu:0"):
            made += [tf.Variable(4.0), made[0] + made[1]]
        made += [made[1].assign(5.0), made[1].initial_value, made[1].value()]
    return [x.device for x in made]


def setter_with_a_strategy(tf):
    with tf.device(tf.train.replica_device_setter(3, ps_ops=["Const"], ps_strategy=lambda op: len(op.name))):
        return [tf.constant(1, name="ab").device, tf.Variable(1).device]


def setter_that_does_not_merge(tf):
    with tf.device(tf.train.replica_device_setter(2, merge_devices=False)):
        free = tf.Variable(1.0)
        with tf.device("/cpu:0"):
            return [free.device, tf.Variable(2.0).device]
