"""TensorFlow's internal modules, and those that are out of scope."""

import pytest

from rtensor._dropin.internal_modules import MODULES


def test_internal_modules_import(run_script):
    imports = "".join(f"import tensorflow.{module}\n" for module in MODULES)
    done = run_script(f"""{imports}
from tensorflow.examples.tutorials.mnist import input_data
from tensorflow.python.client import device_lib
from tensorflow.python.framework import tensor_shape, tensor_util
from tensorflow.python.layers import utils
from tensorflow.python.ops import math_ops, nn_ops
from tensorflow.python.util import nest
two = utils.smart_cond(math_ops.less(1, 2), lambda: math_ops.xdivy(4.0, 2.0), list)
print(tensor_util.constant_value(two), tensor_shape.scalar(), nn_ops.relu.__name__, nest.is_sequence([]))
print([x.name for x in device_lib.list_local_devices()][:1], input_data.read_data_sets.__name__)
math_ops.nothing
""")
    assert done.stdout == "2.0 () relu True\n['/device:CPU:0'] read_data_sets\n", done.stderr
    assert done.stderr.endswith("rtensor does not provide tensorflow.python.ops.math_ops.nothing.\n")


def test_generated_functions_take_tensorflows_positions(run_script):
    done = run_script("""
import tensorflow as tf
from tensorflow.python.ops import gen_array_ops, gen_math_ops
from tensorflow.python.ops.gen_math_ops import _sum
parts = gen_array_ops.split(0, gen_math_ops.mat_mul([[1, 2]], [[3, 4]], True), 2)
print(tf.Session().run(_sum(gen_array_ops.concat(1, parts), 1, True)))
gen_math_ops.reduce_sum
""")
    assert done.stdout == "[[21]]\n", done.stderr
    assert done.stderr.splitlines()[-1].startswith("AttributeError: rtensor does not provide")


@pytest.mark.parametrize(
    ("statement", "part"),
    [
        ("from tensorflow.contrib.boosted_trees.proto import learner_pb2", "Boosted trees and forests are"),
        ("import tensorflow as tf; tf.contrib.factorization", "Factorisation models are"),
    ],
)
def test_what_is_out_of_scope_says_so(run_script, statement, part):
    assert f"{part} out of rtensor's scope" in run_script(statement).stderr.splitlines()[-1]


def test_the_estimators_own_package_leads_to_the_same_classes(run_script):
    script = """
import tensorflow as tf
from tensorflow.python.estimator.canned.dnn import DNNClassifier
from tensorflow_estimator.python.estimator.canned import dnn, metric_keys
print(dnn.DNNClassifier is DNNClassifier is tf.estimator.DNNClassifier, metric_keys.MetricKeys.LOSS_MEAN)
"""
    assert run_script(script).stdout.split() == ["True", "average_loss"]


def test_a_program_may_ask_whether_a_module_is_there(run_script):
    done = run_script("""
from importlib.util import find_spec
print([find_spec(f"tensorflow.{name}") is None for name in ("contrib.slim", "contrib.tensorrt", "nothing")])
import tensorflow.nothing
""")
    assert done.stdout == "[False, True, True]\n", done.stderr
    assert "rtensor does not provide the module tensorflow.nothing." in done.stderr
