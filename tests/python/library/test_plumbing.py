"""What old scripts use around their graphs: data files, flags, logging, unit tests and internal imports."""

import gzip
import logging
import os
import pickle
import subprocess
import sys
import unittest

import numpy as np
import pytest

import rtensor as tf
from reference.idx import idx_bytes, write_mnist
from rtensor._dropin.module_homes import COUNTERPARTS, PUBLIC_HOMES
from rtensor.contrib.learn.datasets.mnist import read_data_sets
from rtensor.contrib.learn.preprocessing import VocabularyProcessor
from support.paths import FIXTURES, ROOT

IMAGES = idx_bytes(np.zeros((9, 1, 2)))


@pytest.fixture
def mnist(tmp_path):
    write_mnist(tmp_path)
    return tmp_path


@pytest.fixture
def run(tmp_path):
    def run(source, *arguments):
        (tmp_path / "script.py").write_text(source)
        command = [sys.executable, "-m", "rtensor", "run", tmp_path / "script.py", *arguments]
        return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)

    return run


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
    with pytest.raises(tf.errors.NotFoundError, match=f"no t10k-labels-idx1-ubyte.gz in {mnist}.*Put these files"):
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


def test_tensorflows_saved_vocabulary_is_read():
    processor = VocabularyProcessor.restore(FIXTURES / "vocabulary.pickle")
    assert next(processor.transform(["b z a"])).tolist() == [2, 0, 1, 0]


def test_a_saved_vocabulary_runs_no_code(tmp_path):
    class Folder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    (tmp_path / "vocab").write_bytes(pickle.dumps(Folder()))
    with pytest.raises(tf.errors.DataLossError, match="vocab is not a saved VocabularyProcessor"):
        VocabularyProcessor.restore(tmp_path / "vocab")
    assert not (tmp_path / "made").exists()


def test_a_tokenizer_that_was_not_saved_is_not_replaced_silently(tmp_path):
    VocabularyProcessor(2, tokenizer_fn=list).fit(["ab"]).save(tmp_path / "vocab")
    again = VocabularyProcessor.restore(tmp_path / "vocab")
    assert again.vocabulary_.get("b") == 2
    with pytest.raises(ValueError, match="tokenizer_fn"):
        next(again.transform(["ab"]))


FLAGS = """
import tensorflow as tf
tf.app.flags.DEFINE_integer(flag_name="steps", default_value=3, docstring="How many")
tf.flags.DEFINE_list("sizes", [], "Layers")
FLAGS = tf.flags.FLAGS
def main(argv):
    print(FLAGS.steps, FLAGS.sizes, argv[1:])
    return 4
"""


def test_app_run_parses_flags_and_exits_with_mains_result(run):
    done = run(FLAGS + "tf.app.run()", "--steps=5", "file", "--other", "--sizes", "1,2")
    assert (done.returncode, done.stdout) == (4, "5 ['1', '2'] ['file', '--other']\n")
    assert "--steps: How many" in run(FLAGS + "tf.app.run()", "--help").stdout


def test_flags_parse_themselves_when_first_read(run):
    source = "FLAGS.sizes = [FLAGS.steps]; import absl.flags; print(absl.flags.FLAGS.sizes, 'steps' in FLAGS)"
    assert run(FLAGS + source, "--steps", "6").stdout == "[6] True\n"


def test_logging_goes_by_level_and_counts_by_line(caplog):
    with caplog.at_level(logging.INFO, "tensorflow"):
        tf.logging.debug("hidden")
        for turn in range(5):
            tf.logging.log_every_n(tf.logging.INFO, "every %d", 3, turn)
            tf.logging.log_first_n(tf.logging.WARN, "first %d", 1, turn)
        tf.logging.error("100%")
        assert tf.logging.get_verbosity() == tf.get_logger().level == tf.logging.INFO
    assert caplog.messages == ["every 0", "first 0", "every 3", "100%"]


def test_the_projector_finds_its_configuration(tmp_path):
    projector = tf.contrib.tensorboard.plugins.projector
    config = projector.ProjectorConfig()
    config.embeddings.add(tensor_name="words:0").sprite.single_image_dim.append(28)
    with tf.summary.FileWriter(tmp_path) as writer:
        projector.visualize_embeddings(writer, config)
    words = (tmp_path / "projector_config.pbtxt").read_text().split()
    assert " ".join(words) == 'embeddings { tensor_name: "words:0" sprite { single_image_dim: 28 } }'


@pytest.mark.parametrize(
    ("check", "right", "wrong"),
    [
        ("assertAllEqual", [[1, 2]], [[[1, 2]]]),
        ("assertNotAllEqual", [[1, 3]], [[1, 2]]),
        ("assertAllClose", [[1, 2.0000001]], [[1, 2.001]]),
        ("assertNotAllClose", [[1, 2.001]], [[1, 2.0000001]]),
        ("assertArrayNear", [[1, 2.1], 0.2], [[1, 2.1], 0.05]),
        ("assertAllGreater", [0], [1]),
        ("assertAllInRange", [1, 2], [1, 2, False, True]),
        ("assertAllInSet", [[1, 2, 3]], [[1]]),
        ("assertDTypeEqual", [np.float32], [np.int32]),
    ],
)
def test_a_test_case_tells_right_from_wrong(check, right, wrong):
    def outcome(arguments):
        class Case(tf.test.TestCase):
            def runTest(self):
                variable = tf.Variable([1.0, 2.0])
                with self.test_session():
                    variable.initializer.run()
                getattr(self, check)(variable, *arguments)

        Case().run(result := unittest.TestResult())
        return len(result.errors), len(result.failures)

    assert (outcome(right), outcome(wrong)) == ((0, 0), (0, 1))


def test_internal_modules_import_and_mix_their_names(run):
    imports = "".join(f"import tensorflow.{module}\n" for module in PUBLIC_HOMES | COUNTERPARTS)
    done = run(f"""{imports}
from tensorflow.examples.tutorials.mnist import input_data
from tensorflow.python.client import device_lib
from tensorflow.python.framework import tensor_shape, tensor_util
from tensorflow.python.layers import utils
from tensorflow.python.ops import math_ops, nn_ops
from tensorflow.python.util import nest
two = utils.smart_cond(math_ops.less(1, 2), lambda: math_ops.xdivy(4.0, 2.0), None)
print(tensor_util.constant_value(two), tensor_shape.scalar(), nn_ops.tanh is math_ops.tanh, nest.is_sequence([]))
print([x.name for x in device_lib.list_local_devices()][:1], input_data.read_data_sets.__name__)
math_ops.nothing
""")
    assert done.stdout == "2.0 () True True\n['/device:CPU:0'] read_data_sets\n", done.stderr
    assert done.stderr.endswith("rtensor does not provide tensorflow.python.ops.math_ops.nothing.\n")


@pytest.mark.parametrize(
    ("statement", "part"),
    [
        ("from tensorflow.keras.models import Model", "Most of Keras is"),
        ("from tensorflow import keras; keras.Sequential", "Most of Keras is"),
        ("from tensorflow.contrib.boosted_trees.proto import learner_pb2", "Boosted trees and forests are"),
        ("import tensorflow as tf; tf.contrib.learn.DNNClassifier", "Canned estimators are"),
    ],
)
def test_what_is_out_of_scope_says_so(run, statement, part):
    assert f"{part} out of rtensor's scope" in run(statement).stderr.splitlines()[-1]


@pytest.mark.usefixtures("eager")
def test_an_eager_variable_is_not_silently_rebound_to_a_tensor():
    weight = tf.Variable(1.0)
    with pytest.raises(RuntimeError, match="assign_sub"):
        weight -= 0.5


@pytest.mark.usefixtures("eager")
def test_the_eager_saver_needs_no_session(tmp_path):
    weight = tf.Variable(1.0, name="weight")
    saver = tf.contrib.eager.Saver([weight])
    prefix = saver.save(tmp_path / "model", global_step=3)
    weight.assign(2.0)
    saver.restore(prefix)
    assert (prefix, weight.numpy()) == (str(tmp_path / "model-3"), 1)
