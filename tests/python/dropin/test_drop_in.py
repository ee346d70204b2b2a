"""`rtensor run` on Python scripts, and `use_as_tensorflow`."""

import os
import signal
import subprocess
import sys

import pytest

import rtensor as tf
from rtensor._dropin import freezing, functions
from support.paths import ROOT
from support.platforms import needs


@pytest.fixture
def installed(tmp_path):
    """The environment of a machine that has a TensorFlow, which must never be imported."""
    package = tmp_path / "site" / "tensorflow"
    (package / "keras").mkdir(parents=True)
    (package / "__init__.py").write_text("print('the real one')")
    return {**os.environ, "PYTHONPATH": str(package.parent)}


@pytest.fixture
def run(tmp_path, installed):
    def run(source, *arguments, name="script.py", stdin=""):
        (tmp_path / name).write_text(source)
        command = [sys.executable, "-m", "rtensor", "run", tmp_path / name, *arguments]
        return subprocess.run(command, cwd=ROOT, env=installed, input=stdin, capture_output=True, text=True)

    return run


def test_every_form_of_import_finds_rtensor(run):
    done = run("""
from tensorflow.python.framework import ops, dtypes
from tensorflow.python.ops.math_ops import reduce_sum
from tensorflow.core.protobuf import config_pb2
from tensorflow.train import GradientDescentOptimizer
from tensorflow.nn import *
from tensorflow import errors, math
import tensorflow as tf
import rtensor._engine.core.graph

ops.reset_default_graph()
total = reduce_sum(tf.constant([1, 2], dtypes.int16))
print(tf.__version__, tf.Session(config=config_pb2.ConfigProto()).run(total), total.dtype.name)
print(tf.train.GradientDescentOptimizer is GradientDescentOptimizer, sigmoid is math.sigmoid is tf.sigmoid)
print(errors.OpError is rtensor.OpError, rtensor._engine.core.graph.Graph is tf.Graph)
""")
    assert (done.stdout, done.stderr) == ("1.15.5 3 int16\nTrue True\nTrue True\n", "")


def test_a_module_can_be_looked_through_without_turning_eager_mode_on(run):
    done = run("""
from tensorflow.compat import *
import os
import tensorflow as tf
from tensorflow.python.ops import math_ops

print("as_text" in vars(tf.compat), tf.contrib.rnn.__dict__["GRUCell"].__name__, tf.executing_eagerly())
print(os.path.isfile(tf.__file__), os.path.isfile(math_ops.__file__))
""")
    assert (done.stdout, done.stderr) == ("True GRUCell False\nTrue True\n", "")


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("import tensorflow.keras.absent", "rtensor does not provide the module tensorflow.keras.absent."),
        ("import tensorflow.runtime", "ModuleNotFoundError: rtensor does not provide the module tensorflow.runtime."),
        ("from tensorflow.nn import absent", "rtensor does not provide the module tensorflow.nn.absent. Nor is absent"),
        ("import tensorflow as tf; tf.passes", "AttributeError: rtensor does not provide tf.passes."),
        ("import tensorflow as tf; tf.train.Nothing", "AttributeError: rtensor does not provide tf.train.Nothing."),
        ("import tensorflow as tf; tf.mul", "TensorFlow 1.0 renamed it to tf.multiply."),
    ],
)
def test_a_missing_name_says_so(run, statement, message):
    done = run(statement)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr.splitlines()[-1]


def test_arguments_input_and_status_pass_through(run, tmp_path):
    (tmp_path / "neighbour.py").write_text("STATUS = 7")
    source = "import sys, neighbour; print(__name__, sys.argv[1:], input()); sys.exit(neighbour.STATUS)"
    done = run(source, "--", "-h", "two words", "$HOME", name="My Script.PY", stdin="typed\n")
    assert (done.returncode, done.stdout) == (7, "__main__ ['--', '-h', 'two words', '$HOME'] typed\n")


def test_a_module_is_run_as_by_python(tmp_path):
    (tmp_path / "tool").mkdir()
    (tmp_path / "tool" / "__init__.py").write_text("from tensorflow import VERSION")
    source = "import sys, importlib.metadata as m; from . import VERSION; print(__name__, sys.argv[1:])"
    (tmp_path / "tool" / "__main__.py").write_text(f"{source}; sys.exit(m.version('tensorflow') != VERSION)")
    command = [sys.executable, "-m", "rtensor", "run", "-m", "tool", "-m", "--", "-h"]
    variables = {**os.environ, "PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "__main__ ['-m', '--', '-h']\n")


@needs("exit status for a signal")
def test_death_by_a_signal_passes_through(run):
    assert run("import signal; signal.raise_signal(signal.SIGTERM)").returncode == -signal.SIGTERM


def test_pythons_that_the_script_starts_find_rtensor_too(run):
    child = "import tensorflow as tf; print(tf.VERSION)"
    assert (
        run(f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}], cwd='/')").stdout == "1.15.5\n"
    )


def test_a_script_that_cannot_be_run_is_refused_with_the_reason(run):
    assert "must end in .py or .R" in run("", name="notes.txt").stderr
    done = subprocess.run([sys.executable, "-m", "rtensor", "run", "gone.py"], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (2, "rtensor run: error: there is no file gone.py")


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("rtensor.use_as_tensorflow(); import tensorflow; rtensor.use_as_tensorflow(); print(tensorflow.int8)", "int8"),
        ("import tensorflow; rtensor.use_as_tensorflow()", "RuntimeError: The real TensorFlow is imported already."),
    ],
)
def test_the_switch_as_one_call(installed, source, output):
    command = [sys.executable, "-c", f"import rtensor; {source}"]
    done = subprocess.run(command, cwd=ROOT, env=installed, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert output in done.stdout.splitlines()[-1]


def test_the_script_is_the_main_program_to_the_end(run, tmp_path):
    done = run("""
import atexit, multiprocessing, pickle, sys
def double(x):
    return 2 * x
if __name__ == "__main__":
    atexit.register(lambda: print(pickle.loads(pickle.dumps(double))(3)))
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.map(double, [1]), sys.path[0], __file__)
    {}["key"]
""")
    assert (done.returncode, done.stdout) == (1, f"[2] {tmp_path} {tmp_path / 'script.py'}\n6\n")
    assert done.stderr.splitlines()[1] == f'  File "{tmp_path / "script.py"}", line 9, in <module>'


def test_a_plain_script_loads_no_file_formats(run):
    source = "import sys, tensorflow as tf; tf.train.AdamOptimizer; tf.Session().run(tf.nn.relu(1.0))"
    assert run(f"{source}; print('google.protobuf' in sys.modules)").stdout == "False\n"


def test_keras_helpers_are_found_under_their_old_names(run):
    done = run(
        "import tensorflow.contrib.keras as kr; from tensorflow.python.keras.utils import to_categorical; "
        "print(to_categorical is kr.utils.to_categorical)"
    )
    assert done.stdout == "True\n"


def test_a_graph_is_frozen_from_its_files(tmp_path):
    doubled = tf.multiply(tf.Variable([1.0, 2.0], use_resource=True), tf.Variable(2.0), "doubled")
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        prefix = tf.train.Saver().save(session, tmp_path / "model")
    source, target = tf.train.write_graph(doubled.graph, tmp_path, "graph.pbtxt"), tmp_path / "frozen.pb"
    frozen = freezing.freeze_graph(source, "", False, prefix, "doubled", "", "", target, True, "")
    assert frozen == freezing.freeze_graph(
        "", "", True, prefix, "doubled", "", "", "", True, "", "", "", f"{prefix}.meta"
    )
    stored = tf.GraphDef.FromString(functions.read_file_to_string(target, binary_mode=True))
    with tf.Session(graph=tf.Graph()):
        assert tf.import_graph_def(stored, return_elements=["doubled:0"])[0].eval().tolist() == [2, 4]
