"""Checkpoints that one engine writes and the other reads. From `tests/python`, with rtensor's Python:

PYTHONPATH=../.. python -m reference.checkpoints TF1_PYTHON TF2_PYTHON [--record]

It proves both directions against the real TensorFlow 1.15 and 2, in a temporary folder. `--record` also renews the
small checkpoints in `fixtures/checkpoints`, which the tests read.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

RECORDED = Path(__file__).parents[1] / "fixtures" / "checkpoints"

TYPES = "bool int8 int16 int32 int64 uint8 uint16 float16 float32 float64 complex64 complex128".split()  # noqa: SIM905
VALUES = {
    **{name: (np.arange(6).reshape(2, 3) * 40 - 80).astype(name) for name in TYPES},
    "complex": np.complex64([1 + 2j, -3j]),
    "special": np.float32([np.nan, np.inf, -np.inf, -0.0]),
    "scalar": np.float64(np.pi),
    "empty": np.zeros((2, 0, 3), np.int32),
    "strings/matrix": np.array([[b"", b"nul\0"], [b"\xff" * 200, "é".encode()]], object),
    "strings/scalar": np.array(b"one", object),
    "strings/empty": np.zeros(0, object),
    "größe": np.int64(2**62),
}
#: TensorFlow 1.15 has no variables of these types, but saves and reads tensors of them.
UNSIGNED = {"uint32": np.uint32([0, 2**32 - 1]), "uint64": np.uint64([0, 2**64 - 1])}
#: Each with its number of parts and the axis that they divide.
PARTITIONED = {
    "rows": (np.arange(400, dtype=np.int16).reshape(200, 2), 3, 0),
    "columns": (np.arange(10, dtype=np.float32).reshape(2, 5), 2, 1),
    "words": (np.array([b"a", b"", b"ccc"], object), 2, 0),
}
#: So many long names that the index takes several blocks.
MANY = {f"{n:04}/{'x' * 300}": np.int32(n) for n in range(2000)}


def assert_equal(found, expected):
    assert sorted(found) == sorted(expected)
    for name, value in expected.items():
        array = np.asarray(found[name], object if isinstance(found[name], bytes) else None)
        assert (array.dtype, array.shape) == (value.dtype, value.shape), name
        assert array.tolist() == value.tolist() if value.dtype.hasobject else array.tobytes() == value.tobytes(), name


def contents(tf, path):
    reader = tf.train.load_checkpoint(str(path))
    return {name: reader.get_tensor(name) for name in reader.get_variable_to_shape_map()}


def variables_of(tf, values):
    return {name: tf.Variable(value, dtype=tf.as_dtype(value.dtype)) for name, value in values.items()}


def save(tf, session, variables, prefix, **settings):
    session.run(tf.global_variables_initializer())
    saver = tf.train.Saver(variables, save_relative_paths=True, **settings)
    saver.save(session, str(prefix), write_meta_graph=False)


def restored(tf, path, values):
    with tf.Graph().as_default(), tf.Session() as session:
        variables = variables_of(tf, values)
        tf.train.Saver(variables).restore(session, tf.train.latest_checkpoint(str(path)))
        return session.run(variables)


def train_with_adam(tf, steps, start=None, end=None):
    """All variables by name after some steps, from the checkpoint in `start` if that is given."""
    with tf.Graph().as_default(), tf.Session() as session:
        w = tf.Variable([[1.0, -2.0], [0.5, 3.0]], name="w")
        loss = tf.reduce_sum(tf.square(tf.matmul(w, w) - 1))
        count = tf.Variable(0, trainable=False, name="global_step")
        step = tf.train.AdamOptimizer(0.1).minimize(loss, count)
        saver = tf.train.Saver(save_relative_paths=True)
        session.run(tf.global_variables_initializer())
        if start:
            saver.restore(session, tf.train.latest_checkpoint(str(start)))
        for _ in range(steps):
            session.run(step)
        if end:
            saver.save(session, str(end / "model"), count, write_meta_graph=False)
        return session.run({variable.op.name: variable for variable in tf.global_variables()})


def write(tf, folder):
    """What both engines write. Each checkpoint is saved twice, since writing over one takes another way."""
    folder.mkdir()
    for _ in range(2):
        with tf.Graph().as_default(), tf.Session() as session:
            save(tf, session, variables_of(tf, VALUES), folder / "values" / "model")
        with tf.Graph().as_default(), tf.Session() as session:
            variables = variables_of(tf, {"int8": VALUES["int8"]})
            with tf.device("/cpu:0"):
                variables.update(variables_of(tf, {"scalar": VALUES["scalar"]}))
            (folder / "sharded").mkdir(exist_ok=True)
            save(tf, session, variables, folder / "sharded" / "model", sharded=True)
    train_with_adam(tf, 3, end=folder / "adam")


def check(tf, folder):
    """Read what `write` wrote on the other engine."""
    assert_equal(contents(tf, folder / "values"), VALUES)
    assert_equal(restored(tf, folder / "values", VALUES), VALUES)
    sharded = {name: VALUES[name] for name in ("int8", "scalar")}
    assert (folder / "sharded" / "model.data-00001-of-00002").exists()
    assert_equal(restored(tf, folder / "sharded", sharded), sharded)
    assert_equal(contents(tf, folder / "unsigned"), UNSIGNED)
    resumed, unbroken = train_with_adam(tf, 3, start=folder / "adam"), train_with_adam(tf, 6)
    assert sorted(resumed) == ["beta1_power", "beta2_power", "global_step", "w", "w/Adam", "w/Adam_1"]
    for name, value in unbroken.items():
        np.testing.assert_allclose(resumed[name], value, 1e-5, err_msg=name)


def check_partitioned(tf, folder):
    whole = {name: value for name, (value, _, _) in PARTITIONED.items()}
    assert_equal(contents(tf, folder), whole)
    assert_equal(restored(tf, folder, whole), whole)


def write_on_tensorflow_1(root):
    import tensorflow as tf

    write(tf, root / "tensorflow")
    with tf.Graph().as_default(), tf.Session() as session:
        for prefix, values in ((root / "tensorflow" / "unsigned", UNSIGNED), (root / "many_by_tensorflow", MANY)):
            names, tensors = list(values), [tf.constant(value) for value in values.values()]
            arguments = {"tensor_names": names, "shape_and_slices": [""] * len(names), "tensors": tensors}
            session.run(tf.raw_ops.SaveV2(prefix=str(prefix), **arguments))
        for name, (value, parts, axis) in PARTITIONED.items():

            def part_of(shape, dtype, partition_info, value=value):
                return value[tuple(slice(start, start + n) for start, n in zip(partition_info.var_offset, shape))]

            partitioner = tf.fixed_size_partitioner(parts, axis)
            tf.get_variable(name, value.shape, tf.as_dtype(value.dtype), part_of, None, False, partitioner=partitioner)
        save(tf, session, None, root / "partitioned" / "model")


def write_on_tensorflow_2(root):
    import tensorflow as tf

    layer = tf.train.Checkpoint(kernel=tf.Variable([[1.0, 2.0]], name="dense/kernel"))
    odd = tf.Variable([1.0], dtype=tf.bfloat16)
    tf.train.Checkpoint(layer=layer, step=tf.Variable(7, name="step"), odd=odd).write(str(root / "objects"))


def check_on_tensorflow(root):
    import tensorflow.compat.v1 as tf

    tf.disable_v2_behavior()
    check(tf, root / "rtensor")
    assert_equal(contents(tf, root / "many_by_rtensor"), MANY)
    interrupted = sorted(root.glob("interrupted_*"))
    assert {float(contents(tf, folder)["x"]) for folder in interrupted} == {1.0, 2.0}


def write_on_rtensor(tf, root):
    write(tf, root / "rtensor")
    for prefix, values in ((root / "rtensor" / "unsigned", UNSIGNED), (root / "many_by_rtensor", MANY)):
        with tf.Graph().as_default(), tf.Session() as session:
            saver = tf.train.Saver(variables_of(tf, values))
            session.run(tf.global_variables_initializer())
            saver.save(session, prefix, write_state=False)


def write_interrupted(tf, root):
    """Copy a folder as it is after each rename of a save over an existing prefix."""
    from unittest import mock

    def replace_and_copy(source, target, replace=os.replace):
        replace(source, target)
        shutil.copytree(root / "live", tempfile.mkdtemp(prefix="interrupted_", dir=root), dirs_exist_ok=True)

    with tf.Graph().as_default(), tf.Session() as session:
        save(tf, session, {"x": tf.Variable(1.0)}, root / "live" / "model")
        with mock.patch("os.replace", replace_and_copy):
            save(tf, session, {"x": tf.Variable(2.0)}, root / "live" / "model")


def call(python, function, root):
    code = f"import pathlib, sys, reference.checkpoints as c; c.{function.__name__}(pathlib.Path(sys.argv[1]))"
    subprocess.run([python, "-B", "-W", "ignore", "-c", code, str(root)], check=True)


def main():
    import rtensor as tf

    parser = argparse.ArgumentParser(description="Prove checkpoints against the real TensorFlow.")
    parser.add_argument("tf1_python")
    parser.add_argument("tf2_python")
    parser.add_argument("--record", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        call(options.tf1_python, write_on_tensorflow_1, root)
        call(options.tf2_python, write_on_tensorflow_2, root)
        check(tf, root / "tensorflow")
        check_partitioned(tf, root / "partitioned")
        assert_equal(contents(tf, root / "many_by_tensorflow"), MANY)
        assert tf.train.load_variable(root / "objects", "step/.ATTRIBUTES/VARIABLE_VALUE") == 7
        write_on_rtensor(tf, root)
        write_interrupted(tf, root)
        call(options.tf1_python, check_on_tensorflow, root)
        call(options.tf2_python, check_on_tensorflow, root)
        if options.record:
            shutil.rmtree(RECORDED, ignore_errors=True)
            shutil.copytree(root, RECORDED, ignore=shutil.ignore_patterns("many_*", "interrupted_*", "live"))
    print("Each engine reads what the other wrote.")


if __name__ == "__main__":
    main()
