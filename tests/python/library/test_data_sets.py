"""The readers of well-known data sets, on small files of their forms."""

import pickle

import numpy as np
import pytest

import rtensor as tf
from rtensor.contrib.learn.datasets import base

IMAGES, LABELS = np.arange(2 * 3072).astype(np.uint8).reshape(2, 3072), np.uint8([7, 1])


@pytest.fixture
def cache(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    (folder := tmp_path / ".keras" / "datasets").mkdir(parents=True)
    return folder


def test_mnist(cache):
    with pytest.raises(tf.errors.NotFoundError, match=r"no .*mnist\.npz, and rtensor does not download"):
        tf.keras.datasets.mnist.load_data()
    np.savez(cache / "mnist.npz", x_train=1, y_train=2, x_test=3, y_test=4)
    assert tf.keras.datasets.mnist.load_data() == ((1, 2), (3, 4))


def test_fashion_mnist(cache):
    (folder := cache / "fashion-mnist").mkdir()
    for part, count in ("train", 2), ("t10k", 1):
        for kind, array in ("images-idx3", IMAGES.reshape(2, 96, 32)[:count]), ("labels-idx1", LABELS[:count]):
            header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
            (folder / f"{part}-{kind}-ubyte").write_bytes(header + array.tobytes())
    (images, labels), (test_images, _) = tf.keras.datasets.fashion_mnist.load_data()
    assert (images.tobytes(), labels.tolist(), test_images.shape) == (IMAGES.tobytes(), [7, 1], (1, 96, 32))


def test_cifar10(cache):
    (folder := cache / "cifar-10-batches-py").mkdir()
    for name in ["test_batch", *(f"data_batch_{number}" for number in range(1, 6))]:
        (folder / name).write_bytes(pickle.dumps({b"data": IMAGES, b"labels": [7, 1]}, 3))
    (images, labels), (test_images, _) = tf.contrib.keras.datasets.cifar10.load_data()
    assert (images.shape, labels[:2].tolist(), len(test_images)) == ((10, 32, 32, 3), [[7], [1]], 2)
    np.testing.assert_array_equal(images[1, ..., 2].ravel(), IMAGES[1, 2048:])
    (folder / "test_batch").write_bytes(pickle.dumps(print))
    with pytest.raises(tf.errors.DataLossError, match=r"test_batch is not a batch of CIFAR-10: it asks for builtins"):
        tf.keras.datasets.cifar10.load_data()


def test_a_table_as_a_spreadsheet_saves_it(tmp_path):
    (tmp_path / "iris.csv").write_bytes(b"\xef\xbb\xbf2,1,setosa\r\n0.5, 1\r\n,\r\n1.5,0\r\n\r\n")
    table = base.load_iris(base.maybe_download("iris.csv", tmp_path, "unused"))
    assert (table.data.tolist(), table.target.tolist()) == ([[0.5], [1.5]], [1, 0])


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("3,1\n1,2\n", "its header says"),
        ("2,1\n1,2\n1,2,3", "rows of one length"),
        ("1,1\n1;2", "between commas"),
        ("", "no rows"),
    ],
)
def test_a_bad_table_is_named(tmp_path, text, complaint):
    (tmp_path / "table.csv").write_text(text)
    with pytest.raises(ValueError, match=f"table.csv.*{complaint}"):
        base.load_boston(tmp_path / "table.csv")


@pytest.mark.parametrize("protocol", [4, 5])
def test_cifar100(cache, protocol):
    (folder := cache / "cifar-100-python").mkdir()
    for name in "train", "test":
        batch = {b"data": IMAGES, b"fine_labels": [99, 1], b"coarse_labels": [19, 0]}
        (folder / name).write_bytes(pickle.dumps(batch, protocol))
    (images, labels), _ = tf.keras.datasets.cifar100.load_data("coarse")
    assert (images.shape, labels.tolist()) == ((2, 32, 32, 3), [[19], [0]])


def test_texts_that_hold_code_are_refused(cache):
    np.savez(cache / "reuters.npz", x=np.array([print], object), y=[1])
    with pytest.raises(tf.errors.DataLossError, match=r"reuters\.npz .* asks for builtins\.print"):
        tf.keras.datasets.reuters.load_data()
