"""The clusters that rtensor starts itself: a session's own, and one of `tf.train.Server`s."""

import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest

import rtensor as tf
from reference.examples import FOLDER
from support.clusters import eventually, python
from support.rscript import launch, printed

UNGUARDED_SCRIPT = """
import psutil, rtensor as tf

with tf.device("/job:ps"):
    weight = tf.Variable(20)
with tf.device("/job:worker/task:7"):
    double = weight * 2
with tf.Session("dask://local") as session:
    session.run(weight.initializer)
    print(session.run(double + 2), session._master.cluster.addresses["/job:ps/task:0"].worker.partition(":")[0])
    family = [psutil.Process(), *psutil.Process().children()]
    print(len(family), {x.laddr.ip for process in family for x in process.net_connections()})
print(psutil.Process().children())
"""


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "120s")


def test_a_local_cluster_is_on_loopback_and_takes_tls_and_ends_with_its_session(tmp_path):
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key -out cert"
    printed(launch(request.split(), tmp_path))
    settings = {"REQUIRE_ENCRYPTION": "True", "TLS__CA_FILE": "cert"}
    for role in ("CLIENT", "SCHEDULER", "WORKER"):
        settings |= {f"TLS__{role}__CERT": "cert", f"TLS__{role}__KEY": "key"}
    variables = {f"DASK_DISTRIBUTED__COMM__{name}": value for name, value in settings.items()}
    process = launch([sys.executable, "-c", UNGUARDED_SCRIPT], tmp_path, **variables)
    assert printed(process) == ["42 tls", "3 {'127.0.0.1'}", "[]"]


def test_workers_end_with_a_client_that_is_killed():
    script = "import rtensor as tf; s = tf.Session('dask://local'); s.run(tf.Variable(1).initializer); input('\\n')"
    with python("-c", script, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
        client.stdout.readline()
        (worker,) = psutil.Process(client.pid).children()
    eventually(lambda: has_ended(worker))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_parameter_server_example():
    with ExitStack() as stack:

        def start(*flags):
            command = (FOLDER / "parameter_server.py", "--worker_hosts=127.0.0.1:0,127.0.0.1:0", *flags)
            return stack.enter_context(python(*command, stdout=subprocess.PIPE, text=True))

        address = start("--job_name=ps", "--ps_hosts=127.0.0.1:0").stdout.readline().split("/")[2]
        workers = [start("--job_name=worker", f"--task_index={index}", f"--ps_hosts={address}") for index in (1, 0)]
        assert [worker.communicate(timeout=240)[0] for worker in workers] == ["y = 3.00 x + 2.00\n"] * 2


SERVER_SCRIPT = """
import rtensor as tf

target = tf.train.Server({"worker": {3: "127.0.0.1:0"}}).target
with tf.device("/job:worker"):
    weight = tf.Variable(5, name="weight")
worker = tf.train.Supervisor(is_chief=False)
try:
    worker.prepare_or_wait_for_session(target, max_wait_secs=0)
except tf.errors.DeadlineExceededError as error:
    print(error)
with tf.Session(target) as chief:
    chief.run(weight.initializer)
with worker.managed_session(target) as session:
    print(session.run(weight))
with tf.Session(tf.train.Server.create_local_server().target) as other:
    print(other.run(worker.ready_op))
"""


def test_a_server_keeps_variables_for_the_sessions_that_wait_for_them(tmp_path):
    lines = printed(launch([sys.executable, "-c", SERVER_SCRIPT], tmp_path))
    assert lines == ["In 0 s the chief did not initialise weight.", "5", "[b'weight']"]


@pytest.mark.parametrize(("make", "kind", "complaint"), [
    (lambda: tf.train.ClusterSpec({"ps": "127.0.0.1:0"}), TypeError, "must be a list"),
    (lambda: tf.train.Server({"ps": ["127.0.0.1:0"]}, task_index=1), ValueError, "No task with index 1"),
    (lambda: tf.train.Server({"ps": ["127.0.0.1:0"] * 2}), ValueError, "task_index"),
    (lambda: tf.train.Server({"ps": ["127.0.0.1"]}), ValueError, "HOST:PORT"),
    (lambda: tf.train.MonitoredTrainingSession(is_chief=False), ValueError, "target of a tf.train.Server"),
])  # fmt: skip
def test_bad_arguments(make, kind, complaint):
    with pytest.raises(kind, match=complaint):
        make()
