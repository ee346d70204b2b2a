"""The internal helpers that libraries import."""

from google.protobuf import descriptor_pb2


def test_decorators_variables_and_modes(run_script):
    done = run_script("""
import functools, sys
import tensorflow as tf
from tensorflow.python.eager import context
from tensorflow.python.framework import ops
from tensorflow.python.ops import control_flow_util, resource_variable_ops as resources, variables
from tensorflow.python.util import deprecation, dispatch, function_utils, tf_decorator, tf_inspect
from tensorflow.python.util.lazy_loader import LazyLoader

def f(a, b=2, c=3):
    return a + b + c

old = deprecation.deprecated_args(None, "Use b.", ("c", 3))(deprecation.deprecated("2019-01-01", "Use g.")(f))
assert tf_decorator.unwrap(old)[1] is f and old.__name__ == "f"
assert tf_inspect.getargspec(old) == (["a", "b", "c"], None, None, (2, 3))
assert tf_inspect.getargspec(functools.partial(f, 1, c=5)) == (["b", "c"], None, None, (2, 5))
assert tf_inspect.getcallargs(old, 1, c=4) == {"a": 1, "b": 2, "c": 4}
assert function_utils.fn_args(functools.partial(f, b=1)) == ("a", "c")
warnings = []
tf.get_logger().addFilter(lambda record: warnings.append(record) if "Use " in record.getMessage() else None)
with deprecation.silence():
    assert (old(1, c=4), len(warnings)) == (7, 0)
assert [(old(1, c=c), len(warnings)) for c in (3, 3, 4)] == [(6, 1), (6, 1), (7, 2)]

supported = dispatch.add_dispatch_support(f)
dispatch.dispatch_for_types(supported, set)(lambda a, b=2, c=3: len(a))
assert (supported(1), supported({5, 6})) == (6, 2)

json = LazyLoader("json", globals(), "json")
assert json.dumps(1) == "1" and json is sys.modules["json"]

ref, resource = tf.Variable(1.0), resources.ResourceVariable(2.0, name="r")
assert [isinstance(v, resources.ResourceVariable) for v in (ref, resource)] == [False, True]
assert [isinstance(v, variables.RefVariable) for v in (ref, resource)] == [True, False]
assert [isinstance(x, ops._TensorLike) for x in (ref, ref + 1, 1)] == [False, True, False]
assert [ops.is_dense_tensor_like(x) for x in (ref, tf.SparseTensor([[0]], [1], [1]))] == [True, False]
assert ops.prepend_name_scope("^a", "s/") == "^s/a" and ops.strip_name_scope("loc:@s/a", "s") == "loc:@a"
seen = []
tf.while_loop(lambda i: i < 1, lambda i: seen.append(i + 1) or seen[0], [0])
assert control_flow_util.IsInWhileLoop(seen[0].op) and not control_flow_util.IsInCond(seen[0].op)
with context.eager_mode():
    assert resources.ResourceVariable(3).numpy() == 3
    with context.graph_mode():
        assert tf.constant(1).graph is ref.graph
""")
    assert done.returncode == 0, done.stderr


def test_specs_records_and_lookups_by_path(run_script):
    done = run_script("""
import pickle, pydoc, pytest
import tensorflow as tf
from tensorflow.core.framework import types_pb2
from tensorflow.python.framework import op_def_registry
from tensorflow.python.framework.tensor_spec import BoundedTensorSpec
from tensorflow.python.ops import cond_v2, while_v2
from tensorflow.python.ops.distributions.util import gen_new_seed

spec = BoundedTensorSpec([2], tf.int32, 0, [1, 2])
assert pickle.loads(pickle.dumps(spec)) == BoundedTensorSpec.from_spec(spec) != BoundedTensorSpec([2], tf.int32, 0, 1)
pytest.raises(ValueError, BoundedTensorSpec, [2], tf.int32, 0, [1, 2, 3])
ops = op_def_registry.get_registered_ops()
assert ops["VarHandleOp"].is_stateful and not ops["Add"].is_stateful and "Nothing" not in ops
assert types_pb2.DT_RESOURCE == 20 and gen_new_seed(1, "salt") == 601003558
doubled = while_v2.while_loop(lambda x: x < 5, lambda x: [2 * x], [1])
assert tf.Session().run(cond_v2.cond_v2(doubled[0] > 7, lambda: doubled, lambda: [0])) == [8]
assert pydoc.locate("tensorflow.nn.relu") is tf.nn.relu and pydoc.locate("tensorflow.nn.nothing") is None
""")
    assert done.returncode == 0, done.stderr


def test_a_librarys_own_column_and_untracked_attributes(run_script):
    done = run_script("""
import tensorflow as tf
from tensorflow.python.feature_column.feature_column import _DenseColumn
from tensorflow.python.ops.nn_ops import Convolution
from tensorflow.python.training.tracking import base, data_structures

class Doubled(_DenseColumn):
    name, _variable_shape = "doubled", [1]
    def _transform_feature(self, inputs):
        return 2 * inputs.get("x")
    def _get_dense_tensor(self, inputs, weight_collections=None, trainable=None):
        return inputs.get(self)

rows = tf.feature_column.input_layer({"x": [1.0, 3.0]}, [Doubled()])
sums = Convolution([1, 2, 1], [2, 1, 1], "VALID")(rows[None], tf.ones([2, 1, 1]))
assert tf.Session().run(sums).item() == 8 and tf.DType(1) is tf.float32

module = tf.Module()
module.seen, module.hidden = tf.Variable(1), data_structures.NoDependency([tf.Variable(2)])
with base.no_automatic_dependency_tracking_scope(module):
    module.aside = tf.Variable(3)
assert module.variables == (module.seen,) and len(module.hidden) == 1

from tensorflow.python.training.monitored_session import _HookedSession
weight, session, fed = tf.Variable(1.0), tf.Session(), tf.placeholder(tf.float32)
descent = tf.contrib.tpu.CrossShardOptimizer(tf.train.GradientDescentOptimizer(0.25))
step = descent.minimize(fed * weight, None, [weight])
session.run(weight.initializer)
_HookedSession(session, [tf.train.FeedFnHook(lambda: {fed: 2})]).run(step)
assert session.run(weight) == 0.5

from tensorflow.python import training
assert training.adam.AdamOptimizer is tf.train.AdamOptimizer and not hasattr(training, "absent")

class Text(tf.train.experimental.PythonState):
    serialize = deserialize = repr
import pytest
with tf.Session().as_default(), pytest.raises(NotImplementedError, match="only variables"):
    tf.train.Checkpoint(text=Text()).write(__file__ + ".ckpt")
""")
    assert done.returncode == 0, done.stderr


def test_an_old_generated_protobuf_module_loads(run_script, tmp_path):
    schema = descriptor_pb2.FileDescriptorProto(name="old.proto", package="old")
    schema.message_type.add(name="Point").field.add(name="x", number=1, type="TYPE_INT32")
    (tmp_path / "old_pb2.py").write_text(f"""
from google.protobuf import descriptor as _descriptor
DESCRIPTOR = _descriptor.FileDescriptor(name="old.proto", syntax="proto2", serialized_pb={schema.SerializeToString()})
_POINT = _descriptor.Descriptor(name="Point", full_name="old.Point", filename=None, containing_type=None, fields=[])
""")
    done = run_script("from old_pb2 import Point; print(Point.FromString(Point(x=3).SerializeToString()).x)")
    assert done.stdout == "3\n", done.stderr


def test_scoped_graphs_handles_and_statistics(run_script):
    done = run_script("""
import numpy as np
import tensorflow as tf
from tensorflow.python.eager import function
from tensorflow.python.framework import meta_graph, ops
from tensorflow.python.ops import gen_functional_ops, resource_variable_ops as resources
from tensorflow.python.training import slot_creator

with tf.name_scope("old"):
    product = tf.matmul(tf.Variable(tf.ones([2, 3]), name="w"), tf.ones([3, 4]), name="product")
copies = meta_graph.copy_scoped_meta_graph("old", "new")
assert {key: x.name for key, x in copies.items()} == {"w:0": "new/w:0"}
assert ops.get_stats_for_node_def(product.graph, product.op.node_def, "flops").value == 48
assert copies["w:0"]._ref().dtype.name == "float32_ref" and np.array([200], np.int8)[0] == -56

fresh = function.defun(lambda x: x + tf.Variable(1.0))
branches = [fresh.get_concrete_function(tf.TensorSpec(shape)) for shape in ([], None)]
chosen = gen_functional_ops.case(7, [tf.constant(2.0)], [tf.float32], branches)
slot = slot_creator.create_zeros_slot(copies["w:0"], "m", tf.float64)
assert (slot.name, slot.dtype.base_dtype, slot.shape) == ("new/w/m:0", tf.float64, [2, 3])
assert np.dtype("float32") != tf.bfloat16.as_numpy_dtype
handle = resources.var_handle_op(tf.int32, [])
with tf.Session() as session:
    session.run([tf.global_variables_initializer(), resources.assign_variable_op(handle, 4)])
    assert session.run([chosen, resources.read_variable_op(handle, tf.int32)]) == [[3.0], 4]
    assert session.run("new/product:0").sum() == 24
""")
    assert done.returncode == 0, done.stderr
