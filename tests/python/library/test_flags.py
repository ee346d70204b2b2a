"""`tf.app` and `tf.flags`."""

FLAGS = """
import tensorflow as tf
tf.app.flags.DEFINE_integer(flag_name="steps", default_value=3, docstring="How many")
tf.flags.DEFINE_list("sizes", [], "Layers")
FLAGS = tf.flags.FLAGS
def main(argv):
    print(FLAGS.steps, FLAGS.sizes, argv[1:])
    return 4
"""


def test_app_run_parses_flags_and_exits_with_mains_result(run_script):
    done = run_script(FLAGS + "tf.app.run()", "--steps=5", "file", "--other", "--sizes", "1,2")
    assert (done.returncode, done.stdout) == (4, "5 ['1', '2'] ['file', '--other']\n")
    assert "--steps: How many" in run_script(FLAGS + "tf.app.run()", "--help").stdout


def test_flags_parse_themselves_when_first_read(run_script):
    source = "FLAGS.sizes = [FLAGS.steps]; import absl.flags; print(absl.flags.FLAGS.sizes, 'steps' in FLAGS)"
    assert run_script(FLAGS + source, "--steps", "6").stdout == "[6] True\n"
