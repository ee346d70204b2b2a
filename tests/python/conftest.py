import dataclasses
import os
import subprocess
import sys
from unittest import mock

import pytest
from hypothesis import settings

import rtensor as tf
from rtensor._engine.core.context import EAGER
from rtensor._engine.core.defaults import switches
from support import gpus
from support.paths import ROOT

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--gpu", choices=["real", "emulated"], help="run on a GPU whatever would run compiled")


@pytest.fixture
def gpu(request):
    """An emulated GPU, or with --gpu=real a real one."""
    with gpus.provided(request.config.getoption("gpu")) as first:
        yield first


@pytest.fixture(scope="session", autouse=True)
def gpu_for_all(request):
    if kind := request.config.getoption("gpu"):
        with gpus.provided(kind), gpus.in_place_of_tier_one():
            yield
    else:
        with mock.patch.dict(os.environ, CUDA_VISIBLE_DEVICES=""):  # what TensorFlow recorded, it saw without a GPU
            yield


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests neither read nor fill the user's cache of kernels, and leave the user's key for clusters alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RTENSOR_CACHE_DIR", str(tmp_path_factory.mktemp("kernels")))
        patch.setenv("RTENSOR_CLUSTER_KEY", str(tmp_path_factory.mktemp("keys") / "cluster.pem"))
        patch.delenv("RTENSOR_JIT", raising=False)
        yield


@pytest.fixture(autouse=True)
def fresh_graph():
    tf.reset_default_graph()


@pytest.fixture(params=["never", "always"])
def tier(request, monkeypatch):
    """Runs a test once on NumPy and once compiled."""
    monkeypatch.setenv("RTENSOR_JIT", request.param)
    return request.param


@pytest.fixture
def session(tier):
    session = tf.Session()
    yield session
    session.close()


@pytest.fixture
def eager(fresh_graph, monkeypatch):
    """Eager mode for one test, which may set any switch, and must add nothing to the default graph."""
    for name, value in dataclasses.asdict(switches).items():
        monkeypatch.setattr(switches, name, value)
    tf.enable_eager_execution()
    EAGER.seed = None
    yield
    assert tf.get_default_graph().get_operations() == []


@pytest.fixture
def run_script(tmp_path):
    """Runs Python source under the drop-in."""

    def run(source, *arguments):
        (tmp_path / "script.py").write_text(source)
        command = [sys.executable, "-m", "rtensor", "run", tmp_path / "script.py", *arguments]
        return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)

    return run
