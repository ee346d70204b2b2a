"""Names, printed forms, shapes, dtypes, collections and devices."""

import numpy as np

from reference.harness import attempt


def _forms(*items):
    return [[str(item), repr(item)] for item in items]


def names_are_unique_ignoring_case(tf):
    x = tf.constant(1.0)
    made = [x + x, x + x, tf.add(x, x), x * 2, tf.constant(1, name="add_3"), x + x, x + x]
    return [item.name for item in made] + [op.name for op in tf.get_default_graph().get_operations()]


def scopes_repeat_nest_and_reenter(tf):
    names = []
    for _ in range(2):
        with tf.name_scope("layer") as scope, tf.name_scope("inner"):
            names += [scope, tf.constant(1).name, tf.get_default_graph().get_name_scope()]
    with tf.name_scope(scope):
        names.append(tf.constant(1).name)
        with tf.name_scope(None), tf.name_scope(None, "fallback"):
            names.append(tf.constant(1, name="top").name)
        names.append(tf.constant(1, name="exact/").name)
    return [*names, attempt(tf.name_scope("a b").__enter__), attempt(tf.constant, 1, name="exact/")]


def printed_forms(tf):
    with tf.device("/cpu:0"):
        placed = tf.constant("a")
    x, unknown, w = tf.placeholder(tf.float32, [None, 3]), tf.placeholder(tf.int16), tf.Variable([1.0], name="w")
    slices = tf.IndexedSlices(x, tf.constant([0]))
    items = [x, unknown, placed, w, w.value(), w.assign([2.0]), x.shape, unknown.shape, w.shape, placed.shape]
    return [*_forms(*items, x.shape[0], x.shape[1], x.dtype, w.dtype), repr(x.op), str(slices)]


def tensors_are_symbols(tf):
    x, y = tf.constant([1]), tf.constant([1])
    return [x == y, x == x, x != y, len({x, y, x}), attempt(bool, x), attempt(len, x), attempt(np.array, x)]


def operations_show_their_parts(tf):
    x = tf.placeholder(tf.float32, [2, 2], name="x")
    y = tf.matmul(x, x, transpose_b=True)
    op = y.op
    attrs = [op.get_attr("transpose_b"), op.get_attr("T").name, attempt(op.get_attr, "nothing")]
    return [op.type, [item.name for item in op.inputs], op.outputs == [y], y.value_index, len(x.consumers()) > 0, attrs]


def look_up_by_name(tf):
    graph = tf.get_default_graph()
    x = tf.constant(1, name="x")
    found = [graph.get_tensor_by_name("x:0") is x, graph.get_operation_by_name("x") is x.op]
    tensors = [attempt(graph.get_tensor_by_name, name) for name in ("x", "x:1", "y:0", "x:y", 3)]
    return found + tensors + [attempt(graph.get_operation_by_name, name) for name in ("x:0", "y")]


def graphs_do_not_mix(tf):
    here = tf.constant(1)
    with tf.Graph().as_default() as other:
        there = tf.constant(1)
        follows_inputs = (here + 1).graph is here.graph
    return [there.graph is other, follows_inputs, attempt(tf.add, here, there), attempt(tf.reset_default_graph)]


def a_finalized_graph_is_closed(tf):
    x = tf.constant(1)
    x.graph.finalize()
    return [x.graph.finalized, attempt(tf.negative, x), attempt(tf.add_to_collection, "a", x), tf.Session().run(x)]


def collections(tf):
    with tf.name_scope("a"):
        tf.Variable(1, name="w")
    tf.Variable(1, name="b", trainable=False)
    tf.Variable(1, name="c", collections=[tf.GraphKeys.LOCAL_VARIABLES])
    tf.add_to_collections(["one", "two"], 5)
    tf.get_collection("one").append(6)
    tf.get_collection_ref("two").append(7)
    groups = [tf.global_variables(), tf.trainable_variables(), tf.local_variables(), tf.global_variables("a")]
    return [[[v.name for v in group] for group in groups], [tf.get_collection(key) for key in ("one", "two", "none")]]


def devices_merge_from_the_inside_out(tf):
    seen = []
    with tf.device("/job:worker/task:1/cpu:0"):
        seen.append(tf.constant(1))
        with tf.device("/device:GPU:1"):
            seen.append(tf.constant(1))
        with tf.device(None):
            seen.append(tf.constant(1))
    with tf.device(lambda op: "/cpu:0" if op.type == "Const" else "/gpu:0"):
        seen += [tf.constant(1), tf.negative(1)]
    with tf.device("/job:ps"):
        w = tf.Variable(1)
    with tf.colocate_with(w):
        seen.append(tf.constant(1))
    seen.append(w.assign(2))
    spec = tf.DeviceSpec.from_string("/job:a/replica:2/gpu:*")
    return [item.device for item in seen] + [spec.to_string(), spec.replica, attempt(tf.DeviceSpec.from_string, "/x")]


def control_dependencies_bind_new_ops_only(tf):
    first, second, outside = tf.no_op("first"), tf.no_op("second"), tf.constant(1)
    with tf.control_dependencies([first]):
        made = [tf.constant(1), tf.identity(outside)]
        made.append(tf.negative(made[0]))
        with tf.control_dependencies([second]):
            made.append(tf.constant(1))
        with tf.control_dependencies(None):
            made.append(tf.constant(1))
        made.append(tf.Variable(1))
    return [sorted(op.name for op in item.op.control_inputs) for item in [outside, *made]]


def shapes_combine(tf):
    shape, partial, unknown = tf.TensorShape([2, 3]), tf.TensorShape([None, 3]), tf.TensorShape(None)
    results = [
        shape.merge_with(partial), unknown.merge_with(partial), partial.concatenate([4]), partial + shape, shape[1:],
        unknown[1:], unknown[:2], unknown.with_rank(2), shape.most_specific_compatible_shape([2, 4]), tf.TensorShape(5),
    ]  # fmt: skip
    facts = [
        [item.ndims, item.num_elements(), item.is_fully_defined(), bool(item), item.is_compatible_with([5, 3])]
        for item in (shape, partial, unknown, tf.TensorShape([]))
    ]
    refusals = [
        attempt(shape.merge_with, [2, 4]), attempt(unknown.as_list), attempt(len, unknown), attempt(shape.with_rank, 3),
        attempt(partial.assert_is_fully_defined), attempt(tf.TensorShape, [-1]), attempt(tf.TensorShape, [1.5]),
        attempt(shape.with_rank_at_least, 3), attempt(shape.with_rank_at_most, 1), attempt(shape.__getitem__, 2),
    ]  # fmt: skip
    return [_forms(*results), facts, refusals, partial.as_list(), shape == [2, 3], shape == (2, 4), shape != partial]


def dimensions_do_arithmetic(tf):
    three, unknown = tf.Dimension(3), tf.Dimension(None)
    results = [three + 1, 2 * three, three * unknown, 7 // three, three % 2, 5 - three, unknown.merge_with(three)]
    answers = [three == 3, unknown == 3, three < 4, unknown >= 1, int(three), list(range(three)), attempt(int, unknown)]
    return [_forms(*results), answers, np.zeros(tf.TensorShape([three, 1])).shape]


def set_shape_refines(tf):
    x = tf.placeholder(tf.float32, [None, 3])
    x.set_shape([2, None])
    return [str(x.shape), str((x + 1).shape), attempt(x.set_shape, [5, 3]), attempt(tf.placeholder, tf.float32, [-1])]


def static_values(tf):
    x = tf.placeholder(tf.float32, [None, 3])
    tensors = (tf.constant([1, 2]), tf.shape(tf.zeros([2])), x, tf.shape(x), tf.stack([tf.constant(1), 2]))
    return [tf.get_static_value(item) for item in tensors] + [tf.is_tensor(x), tf.is_tensor(np.zeros(1))]


def dtypes(tf):
    names = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 half float32 double complex64 complex128 string"
    table = [
        [each.name, each.as_datatype_enum, each.size, np.dtype(each.as_numpy_dtype).name, each.real_dtype.name,
         each.is_floating, each.is_integer, bool(each.is_unsigned), each.is_complex, each.is_bool,
         attempt(getattr, each, "max")]
        for each in (getattr(tf, name) for name in names.split())
    ]  # fmt: skip
    spellings = ("float", "double", "half", float, bool, object, np.uint8, np.dtype("f8"), np.dtype("U3"), 3)
    comparisons = [tf.float32 == np.float32, tf.float32 == "float32", tf.float32 != tf.float64, tf.float32 == "nothing"]
    return [table, [tf.as_dtype(item).name for item in spellings], comparisons, attempt(tf.as_dtype, "float128")]


def static_shape_helpers(tf):
    shape = tf.TensorShape([None, 1, 3])
    shapes = [attempt(tf.broadcast_static_shape, shape, tf.TensorShape(other)) for other in ([5, 1], None, [2])]
    return [str(x) for x in shapes], tf.dimension_value(shape[0]), tf.dimension_at_index(shape, 2).value


def grouping_by_device(tf):
    with tf.device("/cpu:0"):
        placed = tf.constant(1)
    free = tf.constant(2)
    for members in ([], [placed], [placed, {"a": free}, placed.op]):
        tf.group(members)
    ops = tf.get_default_graph().get_operations()
    return [(op.name, op.device, sorted(x.name for x in op.control_inputs)) for op in ops], attempt(tf.group, 3)
