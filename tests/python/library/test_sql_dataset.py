"""`SqlDataset`. The values and the classes of errors are TensorFlow 1.15's, but for the integer that it wraps round."""

import contextlib
import sqlite3

import pytest

import rtensor as tf
from support.platforms import IS_WINDOWS


@pytest.fixture
def rows(tmp_path):
    path = tmp_path / ("odd# name.db" if IS_WINDOWS else "odd? name.db")
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.executescript("CREATE TABLE t(a, b); INSERT INTO t VALUES (1, 'x'), (2, 'y');")

    def read(query, types, driver="sqlite", file=path.name):
        dataset = tf.data.experimental.SqlDataset(driver, str(tmp_path / file), query, types).repeat(2).batch(9)
        dataset = dataset.apply(tf.data.experimental.prefetch_to_device("/cpu:0"))
        with tf.Session() as session:
            return [column.tolist() for column in session.run(dataset.make_one_shot_iterator().get_next())]

    return read


def test_each_pass_gives_the_rows(rows):
    assert rows("SELECT * FROM t", (tf.int32, tf.string)) == [[1, 2, 1, 2], [b"x", b"y", b"x", b"y"]]


@pytest.mark.parametrize(("value", "dtype", "expected"), [
    ("NULL", tf.string, b""), ("NULL", tf.int32, 0), ("1.5", tf.string, b"1.5"), ("2.9", tf.int32, 2),
    ("'12x'", tf.int64, 12), ("'1.5e1z'", tf.float64, 15), ("x'00ff'", tf.string, b"\0\xff"), ("2", tf.bool, True),
])  # fmt: skip
def test_values_are_converted(rows, value, dtype, expected):
    assert rows(f"SELECT {value}", (dtype,)) == [[expected] * 2]


@pytest.mark.parametrize(("query", "dtype", "options", "error", "message"), [
    ("SELECT 1, 2", tf.int32, {}, tf.errors.InvalidArgumentError, "2 columns"),
    ("SELECT 300", tf.int8, {}, tf.errors.InvalidArgumentError, "out of range"),
    ("SELECT 1", tf.float32, {}, tf.errors.InvalidArgumentError, "not float32"),
    ("SELECT 1", tf.int32, {"driver": "other"}, tf.errors.InvalidArgumentError, "only the driver"),
    ("SELECT 1", tf.int32, {"file": "absent.db"}, tf.errors.InvalidArgumentError, "cannot open"),
    ("SELECT a FROM u", tf.int32, {}, tf.errors.UnknownError, "no such table"),
    ("DELETE FROM t", tf.int32, {}, tf.errors.UnknownError, "readonly"),
])  # fmt: skip
def test_faults_are_named(rows, query, dtype, options, error, message):
    with pytest.raises(error, match=message):
        rows(query, (dtype,), **options)
