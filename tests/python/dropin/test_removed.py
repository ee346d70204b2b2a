"""What Python and its libraries have removed is there for old code under the drop-in, and for nobody else."""

import subprocess
import sys

from support.paths import ROOT

OLD_CODE = """
import collections, imp, inspect, sys, time
sys.meta_path.insert(1, type("OldFinder", (), {"find_module": lambda *arguments: None})())
import fractions
import cloudpickle, pkg_resources, pytest
import numpy as np
from collections import Mapping
from distutils.version import LooseVersion
from numpy import *
import random

assert Mapping is collections.abc.Mapping and np.float is float and mat([1]).shape == (1, 1) and isnan(NaN)
assert inspect.getargspec(lambda a, b=1, **c: 0) == (["a", "b"], None, "c", (1,)) and time.clock() > 0
import tensorflow as tf
assert str(inspect.signature(tf.concat)) == "(values, axis, name='concat')"
assert inspect.getfullargspec(tf.concat).annotations == {} != inspect.getfullargspec(pytest.skip.__call__).annotations
assert random.sample({3}, 1) == [3] and LooseVersion("1.9") < "1.15.0"
x = np.array([1, 2], copy=False)
assert np.array(x, copy=False) is x and np.array(x) is not x and np.array([[1], [2, 3]]).tolist() == [[1], [2, 3]]
assert np.fromstring(b"\\1\\2", np.uint8).tolist() == [1, 2] and np.vstack(x for _ in "abc").shape == (3, 2)
pytest.raises(ValueError, np.array, [[1], [2, 3]], float)
assert pkg_resources.get_distribution("numpy").version == np.__version__
pytest.raises(pkg_resources.VersionConflict, pkg_resources.require, "numpy<1")
assert imp.load_module("again", *imp.find_module("current")).__name__ == "again"
assert cloudpickle.loads(cloudpickle.dumps(np)) is np

assert x.astype("u1").tostring() == b"\\1\\2" and x.ptp() == 1 and x.astype("u2").newbyteorder()[0] == 256
assert np.zeros(None, "f8").shape == () and np.full(None, 2) == 2 and np.ones(shape=2).tolist() == [1, 1]
x.itemset(1, 5)
assert x.tolist() == [1, 5] and type(np.meshgrid(x, x)) is list and np.unique([(1,), (1, 2), (1,)]).size == 2
np.savez("weights.npz", params=[np.ones((2, 3)), np.ones(2)])
assert [part.shape for part in np.load("weights.npz", allow_pickle=True)["params"]] == [(2, 3), (2,)]

import scipy.misc, yaml
scipy.misc.imsave("ramp.png", [[0.0, 0.5], [1.0, 2.0]])
assert scipy.misc.imread("ramp.png").tolist() == [[0, 64], [128, 255]]
assert scipy.misc.imresize(scipy.misc.imread("ramp.png", mode="RGB"), 50).tolist() == [[[112] * 3]]
assert yaml.load("a: 1") == {"a": 1}

unwrapped = np.linspace
np.linspace = lambda *arguments: unwrapped(*arguments).tolist()
assert np.linspace(0, 1, 2.0) == [0, 1]

assert "h5py" not in sys.modules
import h5py
with h5py.File("strings.h5") as file:
    file.attrs.update(raw=b"a", text="b", names=[b"c"])
    file["text"] = "d"
    assert (file.attrs["raw"], file.attrs.get("text"), list(file.attrs["names"])) == (b"a", "b", [b"c"])
    assert file["text"].value == "d"

    import current
    assert current.view(file) == (False, False, True, "a", b"d")
    pytest.raises(ValueError, current.without_copy, [1])

import pandas as pd
assert pd.DataFrame({"a": [1]}).append([{"a": 2}, pd.DataFrame({"a": [3]})]).a.tolist() == [1, 2, 3]

from rtensor._dropin.removed import restoring, table
for names in [*table.NAMES.values(), *table.MODULES.values()]:
    for source in names.values():
        restoring._value(source)
"""

CURRENT_CODE = """
import collections, inspect, numpy as np
def view(file):
    is_old = hasattr(np, "float") or hasattr(np.ones(1), "tostring")
    names = is_old, hasattr(collections, "Mapping"), inspect.isbuiltin(np.array)
    return *names, file.attrs["raw"], file["text"][()]
def without_copy(value):
    return np.array(value, copy=False)
"""


def test_old_code_sees_old_names_and_a_current_package_does_not(tmp_path):
    (tmp_path / "old.py").write_text(f"import os; os.chdir({str(tmp_path)!a})\n{OLD_CODE}")
    (tmp_path / "current.py").write_text(CURRENT_CODE)
    metadata = tmp_path / "some_name-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: some-name\nVersion: 1\nRequires-Python: >=3.10\n")
    (metadata / "RECORD").write_text("current.py,,\n")
    command = [sys.executable, "-m", "rtensor", "run", tmp_path / "old.py"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_plain_import_restores_nothing():
    source = "import collections, numpy, rtensor; rtensor.Session; print(hasattr(collections, 'Set'), type(numpy))"
    done = subprocess.run([sys.executable, "-c", source], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout == "False <class 'module'>\n"
