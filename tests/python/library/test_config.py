"""`tf.config` gives its settings to the sessions that are made without a config."""

import dataclasses

import pytest

import rtensor as tf
from rtensor._engine.runtime.config import DEFAULT_CONFIG
from rtensor.config import _settings

devices = tf.config.experimental


@pytest.fixture(autouse=True)
def fresh_settings(monkeypatch):
    for field in dataclasses.fields(fresh := tf.ConfigProto()):
        monkeypatch.setattr(DEFAULT_CONFIG, field.name, getattr(fresh, field.name))
    monkeypatch.setattr(_settings, "_virtual", {})


def test_a_cpu_can_appear_as_several():
    [cpu] = devices.list_physical_devices("CPU")
    devices.set_virtual_device_configuration(cpu, [devices.VirtualDeviceConfiguration()] * 2)
    with tf.device(devices.list_logical_devices("CPU")[1].name):
        x = tf.constant(2) * 3
    assert (tf.Session().run(x), len(devices.get_virtual_device_configuration(cpu))) == (6, 2)
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.Session(config=tf.ConfigProto()).run(x)


def test_hidden_gpus_leave_ops_to_soft_placement(capsys):
    devices.set_visible_devices([], "GPU")
    assert [x.device_type for x in devices.get_visible_devices()] == ["CPU"]
    assert len(tf.config.experimental_list_devices()) == 1
    with tf.device("/gpu:0"):
        x = tf.constant(2, name="two")
    earlier = tf.Session()
    tf.config.set_soft_device_placement(True)
    tf.debugging.set_log_device_placement(True)
    assert (tf.Session().run(x), "two" in capsys.readouterr().err) == (2, True)
    with pytest.raises(tf.errors.InvalidArgumentError):
        earlier.run(x)


def test_threads():
    tf.config.threading.set_intra_op_parallelism_threads(3)
    assert (
        tf.Session()._config.intra_op_parallelism_threads == tf.config.threading.get_intra_op_parallelism_threads() == 3
    )


def test_only_a_gpu_has_memory_growth():
    with pytest.raises(ValueError, match="not one of the GPUs"):
        devices.set_memory_growth(devices.list_physical_devices()[0], True)
