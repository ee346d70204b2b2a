"""The clusters that rtensor starts answer only to their own key, and give whole steps and the client's seeds."""

import os
import socket
import ssl
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import dask.config
import numpy as np
import psutil
import pytest

import rtensor as tf
from rtensor._engine.ops import seeds
from rtensor.distributed import _credentials
from support.platforms import needs
from support.rscript import launch, printed


@pytest.fixture(scope="module")
def local():
    """A session on two tasks, whose step adds 1 to a variable on each."""
    with tf.Graph().as_default() as graph:
        for task in range(2):
            with tf.device(f"/job:ps/task:{task}"):
                tf.Variable(0, name=f"count_{task}")
        with tf.device("/job:ps/task:0"):
            one = tf.placeholder_with_default(1, []) * 1
        with tf.device("/job:ps/task:1"):
            one = one * 1
        tf.group([variable.assign_add(one) for variable in tf.global_variables()], name="step")
        start = tf.global_variables_initializer()
    with dask.config.set({"distributed.comm.timeouts.connect": "120s"}):
        session = tf.Session("dask://local", graph)
        session.run(start)
        yield session
        session.close()


def nodes(session):
    cluster = session._master.cluster
    return [cluster._local.address, *(address.worker for address in cluster.addresses.values())]


def test_a_local_cluster_listens_only_at_its_nodes(local):
    family = [psutil.Process(), *(psutil.Process(x.pid) for x in local._master.cluster._local._processes)]
    listening = [x.laddr for process in family for x in process.net_connections() if x.status == "LISTEN"]
    assert sorted(f"tls://{ip}:{port}" for ip, port in listening) == sorted(nodes(local))
    assert not any("PRIVATE KEY" in f"{process.cmdline()} {process.environ()}" for process in family)


@pytest.mark.parametrize("key", ["its own", "none", "another cluster's"])
def test_a_node_answers_only_to_its_key(local, key):
    own = local._master.cluster._local.security
    context = (own if key == "its own" else _credentials.for_one_cluster()).get_connection_args("client")["ssl_context"]
    if key == "none":
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    for address in nodes(local):
        host, port = address.removeprefix("tls://").split(":")
        try:
            with context.wrap_socket(socket.create_connection((host, int(port)), 60)) as connection:
                greeting = connection.recv(1)
        except (ssl.SSLError, ConnectionError):
            greeting = b""
        assert bool(greeting) == (key == "its own")


@pytest.mark.parametrize("sharded", [False, True])
def test_saves_and_fetches_beside_a_training_thread_see_whole_steps(local, tmp_path, sharded):
    with local.graph.as_default():
        saver, counts = tf.train.Saver(sharded=sharded), tf.global_variables()
    stop, pairs = threading.Event(), []

    def train():
        while not stop.is_set():
            local.run("step")

    with ThreadPoolExecutor(1) as pool:
        training = pool.submit(train)
        try:
            for _ in range(15):
                reader = tf.train.load_checkpoint(saver.save(local, tmp_path / "m", write_meta_graph=False))
                pairs += [[reader.get_tensor(x.op.name) for x in counts], local.run(counts)]
        finally:
            stop.set()
        training.result()
    assert [first for first, _ in pairs] == [second for _, second in pairs]
    assert pairs[0] < pairs[-1]


def test_a_function_in_mid_run_may_wait_for_another_run(local):
    with local.graph.as_default(), ThreadPoolExecutor(1) as pool:
        first, _ = tf.global_variables()
        with tf.device(first.device):
            zero = tf.py_func(lambda _: np.int32(0 * pool.submit(local.run, first).result(60)), [first * 2], tf.int32)
            unchanged = first.assign_add(zero)
        assert local.run(unchanged) == local.run(first)


def test_an_error_on_a_worker_reaches_the_client(local):
    with local.graph.as_default(), tf.device("/job:ps/task:1"):
        unset = tf.Variable(1, collections=[], name="unset") + 1
    with pytest.raises(tf.errors.FailedPreconditionError, match="unset"):
        local.run(unset)


def test_unseeded_ops_on_workers_draw_on_the_clients_entropy(local, monkeypatch):
    def draws():
        with local.graph.as_default(), tf.device("/job:ps/task:1"):
            noise = tf.random_uniform([4])
        return [local.run(fetch).tolist() for fetch in (noise, noise)] + local.run([noise])[0].tolist()

    assert draws() != draws()
    monkeypatch.setattr(seeds, "entropy", lambda count: bytes(range(count)))
    first = draws()
    assert first == draws()
    assert first[0] != first[1]
    assert first[2:] not in first[:2]


def test_an_imported_graph_writes_only_where_the_caller_says(local, tmp_path):
    with tf.Graph().as_default() as stored:
        tf.write_file(tf.constant(str(tmp_path / "chosen"), name="path"), "x", name="write")
    with local.graph.as_default():
        path, write = tf.import_graph_def(stored.as_graph_def(), return_elements=["path:0", "write"])
    with pytest.raises(tf.errors.PermissionDeniedError, match="a path that the imported graph chose"):
        local.run(write)
    local.run(write, {path: str(tmp_path / "given")})
    assert os.listdir(tmp_path) == ["given"]


def test_servers_that_start_at_once_make_one_key(tmp_path, monkeypatch):
    monkeypatch.setenv("RTENSOR_CLUSTER_KEY", str(path := tmp_path / "new" / "key"))
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: _credentials.for_servers().tls_ca_file, range(4)))) == 1
    assert os.listdir(path.parent) == ["key"]


@needs("modes of files")
def test_a_key_that_others_can_read_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("RTENSOR_CLUSTER_KEY", str(path := tmp_path / "key"))
    _credentials.for_servers()
    assert path.stat().st_mode & 0o777 == 0o600
    path.chmod(0o640)
    with pytest.raises(PermissionError, match="mode 600"):
        tf.train.Server.create_local_server()


ANOTHER_KEY = """
import os, psutil, rtensor as tf
target = tf.train.Server.create_local_server().target
print(sum(x.status == "LISTEN" for x in psutil.Process().net_connections()))
os.environ["RTENSOR_CLUSTER_KEY"] = "another.pem"
cluster = {"ps": [target.split("/")[2]], "worker": ["127.0.0.1:0"]}
for join in (lambda: tf.Session(target), lambda: tf.train.Server(cluster, "worker")):
    try:
        join()
    except tf.errors.UnavailableError as error:
        print("needs the same another.pem" in error.message or error.message)
"""


def test_a_server_turns_away_another_key_and_says_what_to_do(tmp_path):
    assert printed(launch([sys.executable, "-c", ANOTHER_KEY], tmp_path)) == ["2", "True", "True"]
