"""Saver: the ops that it adds, the files that it keeps, and its errors."""

import contextlib
import os
import tempfile

import numpy as np

from reference.harness import attempt


@contextlib.contextmanager
def _in_new_folder():
    start = os.getcwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            yield os.getcwd()
        finally:
            os.chdir(start)


def _started(tf):
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session


def _pair(tf):
    return tf.Variable([1.0, 2.0], name="a"), tf.Variable(3, name="B")


def _ops_of(tf, make):
    graph = tf.get_default_graph()
    start = len(graph.get_operations())
    make()
    return [
        f"{op.name}:{op.type}({' '.join(x.name for x in op.inputs)}){op.device}"
        for op in graph.get_operations()[start:]
    ]


def _files(folder):
    return sorted(name for name in os.listdir(folder) if not name.endswith(".meta"))


def _text(path):
    with open(path) as file:
        return file.read()


def _saved(tf, prefix, **values):
    with tf.Graph().as_default():
        variables = {name.replace("__", "/"): tf.Variable(value) for name, value in values.items()}
        return tf.train.Saver(variables).save(_started(tf), prefix)


def ops_of_a_saver(tf):
    a, b = _pair(tf)
    loose = tf.Variable([1.0], validate_shape=False)
    settings = [{}, {"name": "other", "var_list": {"z": b, "y": a}}, {"reshape": True}, {"sharded": True}]
    settings += [{"var_list": [loose], "restore_sequentially": True}, {"var_list": [], "allow_empty": True}]
    return [_ops_of(tf, lambda each=each: tf.train.Saver(**each)) for each in settings]


def ops_of_a_saver_over_two_devices(tf):
    tf.Variable(1.0, name="a")
    with tf.device("/cpu:0"):
        tf.Variable(2.0, name="b")
    return [_ops_of(tf, tf.train.Saver), _ops_of(tf, lambda: tf.train.Saver(sharded=True))]


def saver_def_names_the_ops(tf):
    a, _ = _pair(tf)
    savers = [tf.train.Saver(), tf.train.Saver(max_to_keep=None, sharded=True, keep_checkpoint_every_n_hours=2)]
    session, again = _started(tf), tf.train.Saver(saver_def=savers[0].as_saver_def())
    with _in_new_folder():
        other = tf.Session()
        again.restore(other, again.save(session, "./m"))
        return [str(saver.saver_def).replace(".0\n", "\n") for saver in savers], other.run(a)


def bad_savers(tf):
    empty = attempt(tf.train.Saver)
    a, b = _pair(tf)
    lists = [[], [a, a], {"x": a, "y": a}, {1: a}, [a + 1], {"x": tf.constant(1)}, {b}.__iter__()]
    deferred = attempt(tf.train.Saver, [a], defer_build=True), attempt(tf.train.Saver, saver_def="x")
    return empty, [attempt(tf.train.Saver, each) for each in lists], deferred


def deferred_and_empty_savers(tf):
    late, empty = tf.train.Saver(defer_build=True), tf.train.Saver(allow_empty=True)
    _pair(tf)
    session = _started(tf)
    with _in_new_folder():
        early = attempt(late.save, session, "./m")
        late.build()
        nothing = empty.save(session, "./e"), empty.restore(session, "./e")
        return early, nothing, late.save(session, "./m"), tf.train.list_variables("."), _files(".")


def steps_name_the_checkpoint(tf):
    _, step = _pair(tf)
    session, plain, padded = _started(tf), tf.train.Saver(), tf.train.Saver(pad_step_number=True)
    with _in_new_folder():
        steps = [None, 0, -2, np.int64(7), step, step + 1, "B:0"]
        return [saver.save(session, "d/m", each) for saver in (plain, padded) for each in steps]


def old_checkpoints_are_deleted(tf):
    _pair(tf)
    session, seen = _started(tf), []
    for settings in ({"max_to_keep": 2}, {"max_to_keep": None}, {"max_to_keep": 1, "keep_checkpoint_every_n_hours": 0}):
        saver = tf.train.Saver(**settings)
        with _in_new_folder():
            for step in (1, 2, 1, 3, 10):
                saver.save(session, "d/m", step)
                seen.append([saver.last_checkpoints, _files("d"), _text("d/checkpoint")])
    return seen


def a_new_saver_takes_over_old_checkpoints(tf):
    _pair(tf)
    session, seen = _started(tf), []
    for method in ("recover_last_checkpoints", "set_last_checkpoints"):
        first, second = tf.train.Saver(), tf.train.Saver(max_to_keep=2)
        with _in_new_folder():
            paths = [first.save(session, "d/m", step) for step in range(3)]
            getattr(second, method)([*paths, "d/gone"])
            second.save(session, "d/m", 3)
            seen.append([second.last_checkpoints, _files("d"), len(tf.train.get_checkpoint_mtimes(paths))])
    return seen


def paths_in_the_state_file(tf):
    _pair(tf)
    session, seen = _started(tf), []
    for relative in (False, True):
        for start in ("d/", "./d/", "{}/d/", "./", ""):
            saver = tf.train.Saver(save_relative_paths=relative)
            with _in_new_folder() as root:
                folder = start.format(root)
                for step in (1, 2):
                    saver.save(session, folder + "modèle", step, latest_filename="last")
                state = tf.train.get_checkpoint_state(folder, "last")
                found = [tf.train.latest_checkpoint(folder, "last"), *state.all_model_checkpoint_paths]
                text = _text(folder + "last").replace("\\\\", "\\")
                seen.append([item.replace(root, "ROOT") for item in [text, *found]])
    return seen


def the_state_file_by_hand(tf):
    with _in_new_folder():
        os.mkdir("d")
        before = tf.train.get_checkpoint_state("d"), tf.train.latest_checkpoint("nowhere")
        tf.train.update_checkpoint_state("d", "d/b", ["/x/a"], None, [1.5, 2.5], 0.5)
        written, state = _text("d/checkpoint"), str(tf.train.get_checkpoint_state("d"))
        missing = tf.train.latest_checkpoint("d"), attempt(tf.train.load_checkpoint, "d")
        uneven = attempt(tf.train.update_checkpoint_state, "d", "d/b", None, None, [1.0, 2.0])
        open("d/checkpoint", "w").close()
        return before, written, state, missing, uneven, attempt(tf.train.get_checkpoint_state, "d")


def bad_saves(tf):
    _pair(tf)
    session, saver = _started(tf), tf.train.Saver()
    with _in_new_folder():
        calls = [(tf.Session(), "./m"), (None, "./m"), (session, "x/y/m"), (session, "./checkpoint")]
        calls += [(session, "./m", None, "d/last"), (session, "./m", 1.5)]
        return [attempt(saver.save, *call) for call in calls], _files(".")


def bad_restores(tf):
    _pair(tf)
    session, saver = _started(tf), tf.train.Saver()
    with _in_new_folder():
        a = np.float32([5, 6])
        paths = [None, "./none", _saved(tf, "./missing", a=a), _saved(tf, "./shape", a=a, B=[1])]
        paths += [_saved(tf, "d/dtype", a=a, B=1.0), "./d", "./shape.data-00000-of-00001"]
        return [attempt(saver.restore, session, path) for path in paths]


def restoring_renamed_reshaped_and_loose_variables(tf):
    flat, loose = tf.Variable(np.zeros(4), name="flat"), tf.Variable([0.0], validate_shape=False, dtype=tf.float64)
    session, reshaping = tf.Session(), tf.train.Saver({"m": flat}, reshape=True)
    with _in_new_folder():
        path = _saved(tf, "./m", m=np.arange(4.0).reshape(2, 2), unused=1)
        reshaping.restore(session, path)
        tf.train.Saver({"m": loose}).restore(session, path)
        return session.run([flat, loose]), attempt(reshaping.restore, session, _saved(tf, "./n", m=np.zeros(5)))


def resource_variables_are_saved(tf):
    variable, other = tf.Variable([1, 2], name="r", use_resource=True), tf.Session()
    saver = tf.train.Saver()
    with _in_new_folder():
        saver.restore(other, saver.save(_started(tf), "./m"))
        return tf.train.list_variables("."), other.run(variable)


def a_sharded_save_has_a_file_for_each_device(tf):
    a = tf.Variable([1.0, 2.0], name="a")
    with tf.device("/cpu:0"):
        b = tf.Variable("text", name="b")
    saver, session, other = tf.train.Saver(sharded=True), _started(tf), tf.Session()
    with _in_new_folder():
        saver.save(session, "./m")
        saver.restore(other, saver.save(session, "./m"))
        return _files("."), other.run([a, b])


def reading_without_a_graph(tf):
    with _in_new_folder():
        path = _saved(tf, "d/m", w=np.eye(2), s__n=7, t="text", e=np.zeros((0, 3), bool))
        reader = tf.train.NewCheckpointReader(path)
        types = sorted((name, dtype.name) for name, dtype in reader.get_variable_to_dtype_map().items())
        return [
            [
                tf.train.list_variables("d"),
                types,
                reader.debug_string(),
                reader.has_tensor("w"),
                reader.has_tensor("s"),
            ],
            [attempt(reader.get_tensor, name) for name in ("w", b"s/n", "t", "e", "w:0")],
            [tf.train.load_variable(path, "w:0"), attempt(tf.train.NewCheckpointReader, "d/none")],
            [tf.train.checkpoint_exists(each) for each in (path, "d", "d/none", path + ".index")],
            [tf.train.remove_checkpoint(path), tf.train.remove_checkpoint(path), sorted(os.listdir("d"))],
        ]


def initializing_from_a_checkpoint(tf):
    a, b = _pair(tf)
    with _in_new_folder():
        _saved(tf, "d/m", x=np.float32([5, 6]), y=np.float32([7]))
        refused = [attempt(tf.train.init_from_checkpoint, "d", each) for each in ({"y": a}, {"z": a}, {"x": "none"})]
        ops = _ops_of(tf, lambda: tf.train.init_from_checkpoint("d", {"x": a}))
        return refused, ops, _started(tf).run([a, b, a.initial_value])


def initializing_scopes_from_a_checkpoint(tf):
    seen = []
    with _in_new_folder():
        _saved(tf, "d/m", w=1.0, old__w=2.0, old__deep__w=3.0, new__w=4.0, new__deep__w=5.0, deep__w=6.0)
        for mapping in ({"old/": "new/"}, {"/": "new/"}, {"/": "/"}, {"w": "new/w"}, {"none/": "new/"}, {"w": "new/"}):
            with tf.Graph().as_default():
                variables = [tf.get_variable(name, initializer=0.0) for name in ("w", "new/w", "new/deep/w")]
                variables.append(tf.Variable(0.0, name="new/plain"))
                seen.append(attempt(tf.train.init_from_checkpoint, "d", mapping) or _started(tf).run(variables))
    return seen


def v1_checkpoints(tf):
    values = [np.float32([[1, 2], [3, 4]]), np.int64(2**40), np.array([b"a", b""], object), np.float64([0.5]), True]
    variables, session = [tf.Variable(value) for value in values], tf.Session()
    saver = tf.train.Saver(write_version=tf.train.SaverDef.V1, max_to_keep=1)
    session.run(tf.global_variables_initializer())
    with tempfile.TemporaryDirectory() as folder:
        for step in range(2):
            path = saver.save(session, os.path.join(folder, "model"), step)
        later = tf.Session()
        saver.restore(later, tf.train.latest_checkpoint(folder))
        with open(path, "rb") as file:
            stored = file.read()
        ops = [f"{op.name}:{op.type}" for op in session.graph.get_operations() if op.name.startswith("save")]
        return sorted(os.listdir(folder)), stored, later.run(variables), ops


def contrib_names_a_checkpoint_in_its_own_way(tf):
    tf.Variable([1.0, 2.0], name="x")
    with tempfile.TemporaryDirectory() as folder, tf.Session() as session:
        session.run(tf.global_variables_initializer())
        prefix, framework = tf.train.Saver().save(session, os.path.join(folder, "model")), tf.contrib.framework
        return [
            framework.list_variables(checkpoint_dir=folder),
            framework.load_variable(checkpoint_dir=folder, name="x"),
            framework.load_checkpoint(filepattern=prefix).has_tensor("x"),
        ]


def clearing_extraneous_savers_keeps_the_one_in_use(tf):
    variable = tf.Variable(1.0)
    savers = [tf.train.Saver([variable], name=name) for name in ("first", "second")]
    for saver in savers:
        tf.add_to_collection("savers", saver)
    stored = savers[1].export_meta_graph(clear_extraneous_savers=True).collection_def["savers"].bytes_list.value
    return [tf.train.SaverDef.FromString(each).restore_op_name for each in stored]
