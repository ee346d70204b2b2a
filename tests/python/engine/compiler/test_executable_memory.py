"""Where the system allows no executable memory, everything stays on NumPy."""

import subprocess
import sys

import pytest

from support.processes import script

#: Linux's PR_SET_MDWE, which no process can undo.
BAN = "import ctypes; assert ctypes.CDLL(None).prctl(65, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0\n"
IMPATIENT = """
import warnings, rtensor._engine.runtime.tiers
rtensor._engine.runtime.tiers._PATIENCE = 1e-3
warnings.showwarning = lambda message, *rest: print("warned" if "executable memory" in str(message) else message)
"""
TRAIN = "print(round(float([train() for _ in range(8)][-1]), 2))\n"

pytestmark = pytest.mark.skipif(
    subprocess.run([sys.executable, "-c", BAN], capture_output=True).returncode != 0, reason="It needs Linux 6.3."
)


def test_a_hot_step_stays_on_numpy_whether_or_not_its_kernels_are_cached(tmp_path):
    [expected] = script(TRAIN, tmp_path, "never")
    assert script(TRAIN, tmp_path, "auto", BAN + IMPATIENT) == ["warned", expected]
    assert script(TRAIN, tmp_path, "always") == [expected]
    assert script(TRAIN, tmp_path, "auto", BAN + IMPATIENT) == ["warned", expected]


LOOP = """
limit = tf.placeholder(tf.int32, [])
inner = lambda total: tf.while_loop(lambda j, t: j < limit, lambda j, t: (j + 1, t + j), [0, total])[1]
print(session.run(tf.while_loop(lambda i, t: i < limit, lambda i, t: (i + 1, inner(t)), [0, 0])[1], {limit: 40}))
"""
CAFFE = """
from rtensor import caffe
spec = caffe.NetSpec()
spec.x = caffe.layers.Input(shape={"dim": [50, 4]})
spec.y = caffe.layers.Power(spec.x, scale=2, shift=1, power=2)
path = os.environ["RTENSOR_CACHE_DIR"] + "/net.prototxt"
with open(path, "w") as file:
    file.write(str(spec.to_proto()))
net = caffe.Net(path, caffe.TEST)
print([int(net.forward(x=np.ones((50, 4)))["y"].sum()) for _ in range(300)][-1])
"""
LATE_BAN = f"""
for _ in range(8): train()
print(len(os.listdir(os.environ["RTENSOR_CACHE_DIR"] + "/kernels")) > 1)
{BAN}
y = tf.reduce_sum(tf.exp(x) * x)
print([session.run(y, {{x: np.zeros((90, 300))}}) for _ in range(30)][-1], train() < 4)
"""


@pytest.mark.parametrize(
    ("before", "source", "expected"),
    [
        pytest.param(BAN, LOOP, ["warned", "31200"], id="nested loops, in mid-run"),
        pytest.param(BAN, CAFFE, ["warned", "1800"], id="Caffe"),
        pytest.param("", LATE_BAN, ["True", "warned", "0.0", "True"], id="a ban after some code was loaded"),
    ],
)
def test_other_ways_to_the_compiler(tmp_path, before, source, expected):
    assert script(source, tmp_path, "auto", before + IMPATIENT) == expected


def test_insisting_on_compiled_code_is_an_error(tmp_path):
    source = BAN + "try: train()\nexcept PermissionError as error: print(error)"
    assert "allows no executable memory" in " ".join(script(source, tmp_path, "always"))
