"""`rtensor run` on programs for Python 2."""

import subprocess
import sys

import pytest

from rtensor._dropin.python2.runtime import BUILTINS
from rtensor._dropin.python2.translation import translate
from support.paths import ROOT

# Each leaves its result in `x`.
CASES = [
    ("x = 7 / 2, -7 / 2, 7 / 2.0, 7L / True", (3, -4, 3.5, 7)),
    ("from __future__ import division\nx = 7 / 2", 3.5),
    ("import numpy as np; x = np.array(7) / 2, ([7] / np.int32(2))[0], np.float32(7) / 2", (3, 3, 3.5)),
    ("import numpy as np; x = y = np.array([7, 9]); y /= 2; y[1:] /= 3; x = list(x)", [3, 1]),
    ("keys = iter([0, 1]); x = [7, 9]; x[keys.next()] /= 2", [3, 9]),
    ("class A:\n  __n = 7\n  def f(self):\n    self.__n /= 2\n    return self.__n\nx = A().f()", 3),
    ("class A:\n  def __div__(self, y): return 'old'\nx = A() / 2", "old"),
    ("import rtensor as tf; x = tf.Session().run([tf.constant(7) / 2, 7 / tf.constant(2.0)])", [3, 3.5]),
    ("import rtensor as tf; x = tf.zeros([7]).shape[0] / 2", 3),
    ("x = round(2.5), round(-0.5), round(2.675, 2), round(1e30, 3)", (3.0, -1.0, 2.67, 1e30)),
    ("x = '%s %d' % (b'a', 1), reduce(max, map(abs, range(3)) + [1]), 010", ("a 1", 2, 8)),
    ("if 1:\n\tx = 1\n        x += 1", 2),
    ("import sys; reload(sys); sys.setdefaultencoding('utf8'); del sys.setdefaultencoding; x = cmp(1, 2)", -1),
]  # fmt: skip


@pytest.mark.parametrize(("source", "expected"), CASES)
def test_the_meaning_is_kept(source, expected):
    names = {"__builtins__": BUILTINS}
    exec(compile(translate(source.encode(), "case.py"), "case.py", "exec"), names)
    assert names["x"] == expected


@pytest.mark.parametrize("source", ["print 1; f'{1}'", "def f(x: int): pass", "x = (", "print 1 2"])
def test_what_is_not_python_2_is_not_translated(source):
    assert translate(source.encode(), "case.py") is None


def run(folder, files):
    for name, source in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(source)
    command = [sys.executable, "-m", "rtensor", "run", folder / "main.py"]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def test_a_script_and_its_own_modules_are_translated(tmp_path):
    main = """\
import logging, tensorflow as tf, modern
from package import HALF
print tf.Session().run(tf.constant("hello")), tf.Session().run([tf.constant(1)]),
print HALF, modern.HALF, logging.root.handlers
{}[0]
"""
    modules = {
        "package/__init__.py": "from sibling import HALF",
        "package/sibling.py": "HALF = 7 / 2",
        "modern.py": "HALF: float = 7 / 2",
    }
    done = run(tmp_path, {"main.py": main, **modules})
    assert (done.returncode, done.stdout) == (1, "hello [1] 3 3.5 []\n")
    assert done.stderr.splitlines()[1] == f'  File "{tmp_path / "main.py"}", line 5, in <module>'
    assert not list(tmp_path.rglob("sibling*.pyc"))


def test_a_script_for_python_3_has_only_the_modules_translated_that_need_it(tmp_path):
    files = {"old.py": "print 7 / 2", "either.py": "print(7 / 2)", "broken.py": "print 1 2"}
    done = run(tmp_path, {"main.py": "import old, either, broken", **files})
    assert (done.stdout, done.stderr.splitlines()[-1].split(":")[0]) == ("3\n3.5\n", "SyntaxError")
