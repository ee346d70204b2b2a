"""A forked child has only the thread that forked. It must not miss the others, whatever they were doing."""

import os

import pytest

from support.platforms import needs
from support.processes import script

pytestmark = needs("fork")


@pytest.fixture
def cache():
    return os.environ["RTENSOR_CACHE_DIR"]


def test_a_child_runs_compiled_plans_with_threads_of_its_own(cache):
    source = """
train()
in_child(lambda: [train(), len(os.listdir("/proc/self/task")) > 1 if sys.platform == "linux" else True])
print(train())
"""
    in_child, has_threads, in_parent = script(source, cache)
    assert (in_child, has_threads) == (in_parent, "True")


@pytest.mark.parametrize(
    "stall",
    [
        pytest.param("work = lambda: session.run(tf.Variable(0.0).assign(tf.py_func(stall, [], x.dtype)))", id="run"),
        pytest.param(
            "from rtensor._engine.backend import blas; blas._one_thread._set = stall\n"
            "work = lambda: blas.matmul(*np.ones((2, 99, 99)))",
            id="product",
        ),
    ],
)
def test_a_child_does_not_wait_for_another_thread(cache, stall):
    source = f"""
inside, done = threading.Event(), threading.Event()
def stall(*arguments):
    if threading.current_thread() is not threading.main_thread():
        inside.set()
        done.wait()
    return np.float32(0)
{stall}
threading.Thread(target=work).start()
inside.wait()
in_child(lambda: [train() > 0])
done.set()
"""
    assert script(source, cache, "never") == ["True"]


def test_a_fork_waits_until_another_thread_has_left_llvm(tmp_path):
    source = """
from llvmlite.binding import ffi
inside, forking = threading.Event(), threading.Event()
os.register_at_fork(before=forking.set)
ffi.register_lock_callback(lambda: inside.set() or forking.wait(), lambda: None)
threading.Thread(target=session.run, args=[tf.exp(x), {x: np.ones((1, 300))}]).start()
inside.wait()
in_child(lambda: session.run(tf.square(x), {x: np.full((1, 300), 3)})[0, :1])
"""
    assert script(source, tmp_path, before="import rtensor._engine.compiler.cpu.machine as m; m.processor()") == ["9.0"]
