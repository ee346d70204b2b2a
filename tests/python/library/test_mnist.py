"""MNIST's files as users have them."""

import gzip
import re

import numpy as np
import pytest

import rtensor as tf
from reference.idx import idx_bytes, write_mnist
from rtensor.contrib.learn.datasets.mnist import read_data_sets

IMAGES = idx_bytes(np.zeros((9, 1, 2)))


@pytest.fixture
def mnist(tmp_path):
    write_mnist(tmp_path)
    return tmp_path


def test_mnist_may_be_unpacked_whatever_its_files_are_called(mnist):
    expected = read_data_sets(mnist, validation_size=0).train.images
    for path, name in zip(sorted(mnist.iterdir()), ["{}.gz", "{}", "{}", "{}.gz"], strict=True):
        contents = gzip.decompress(path.read_bytes())
        path.unlink()
        (mnist / name.format(path.stem)).write_bytes(contents)
    (mnist / "train-images-idx3-ubyte").rename(mnist / "train-images.idx3-ubyte")
    np.testing.assert_array_equal(read_data_sets(mnist, validation_size=0).train.images, expected, strict=True)


def test_a_missing_mnist_file_says_where_to_put_it(mnist):
    (mnist / "t10k-labels-idx1-ubyte.gz").unlink()
    advice = f"no t10k-labels-idx1-ubyte.gz in {re.escape(str(mnist))}.*Put these files"
    with pytest.raises(tf.errors.NotFoundError, match=advice):
        read_data_sets(mnist)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (gzip.compress(IMAGES)[:-9], "damaged gzip"),
        (b"<html>Not found</html>", "not an IDX file of images"),
        (b"", "not an IDX file of images"),
        (IMAGES[:-1], "cut or damaged"),
        (IMAGES[:4] + b"\xff" * 12, "cut or damaged"),
        (idx_bytes(np.zeros((8, 1, 2))), "has 8 images, but .* has 9 labels"),
    ],
    ids=range(6),
)
def test_a_damaged_mnist_file_is_named_with_the_cause(mnist, contents, cause):
    (mnist / "train-images-idx3-ubyte.gz").write_bytes(contents)
    with pytest.raises(ValueError, match=f"train-images-idx3-ubyte.gz.*{cause}"):
        read_data_sets(mnist)


def test_changes_to_a_data_set_show_in_its_batches(mnist):
    data = read_data_sets(mnist, validation_size=0).train
    data.next_batch(1)
    data.images[:] = 7
    data._labels = np.full(9, 3)
    assert [np.unique(x).tolist() for x in data.next_batch(12)] == [[7], [3]]
