"""Every kind of kernel gives on a GPU what NumPy gives, and NVRTC compiles it. Our calls are those that CuPy has."""

import contextlib
import inspect
import re
import types

import numpy as np
import pytest

import emulated_gpu
import rtensor as tf
from engine.compiler import test_random_control, test_random_graphs
from reference import harness
from rtensor._engine.backend import cuda
from rtensor._engine.compiler.cuda import compiler, launches, products
from rtensor._engine.compiler.cuda.program import GpuProgram
from rtensor._engine.compiler.writers import GPU_WRITERS
from rtensor._engine.core.opdef import REGISTRY
from support import gpus
from support.gpu_cases import CASES, Inputs, convolution
from support.recordings import all_cases


def outcomes(case, device, runs):
    """The third run of a step is the first that is replayed as a graph."""
    with tf.Graph().as_default(), tf.Session() as session:
        with tf.device(device):
            fetches = case(make := Inputs())
        session.run(tf.global_variables_initializer())
        results = [session.run(fetches, make.feed) for _ in range(runs)] + session.run(tf.global_variables())
        return [x for x in tf.nest.flatten(results) if x is not None]


def assert_same_on_both(case, runs=3):
    for found, expected in zip(outcomes(case, "/gpu:0", runs), outcomes(case, "/cpu:0", runs), strict=True):
        scale = np.abs(expected).max(initial=1) if expected.dtype.kind == "f" else 0
        np.testing.assert_allclose(found, expected, rtol=0, atol=scale * 1e-5, strict=True)


@pytest.mark.parametrize("case", CASES)
def test_gpu_equals_numpy(gpu, case):
    assert_same_on_both(case)


@pytest.mark.parametrize("seed", range(12))
def test_random_graphs_on_gpu(gpu, seed):
    """A slice of what --gpu runs at length."""
    with gpus.in_place_of_tier_one():
        test_random_graphs.test_compiled_equals_plain.hypothesis.inner_test(seed, [np.float32, np.int32][seed % 2], 16)
        test_random_control.test_compiled_equals_plain.hypothesis.inner_test(seed, np.float64, 1, 3)


TILES = [(np.dtype(f"f{size}"), tile) for size, tiles in products._TILES.items() for tile in tiles]


def with_tile(monkeypatch, dtype, tile):
    monkeypatch.setattr(products, "_TILES", {dtype.itemsize: [tile]})
    return lambda make: convolution(make, (3, 10, 9, 4), (3, 3, 4, 132), dtype)


@pytest.mark.parametrize(("dtype", "tile"), TILES, ids=str)
def test_each_tile_on_gpu(gpu, monkeypatch, dtype, tile):
    assert_same_on_both(with_tile(monkeypatch, dtype, tile), runs=1)


def test_uniform_numbers_on_gpu_have_the_same_bits(gpu):
    def case(make):
        return [tf.random_uniform([1001], dtype=dtype, seed=3) for dtype in (tf.float32, tf.float64)]

    for found, expected in zip(outcomes(case, "/gpu:0", 3), outcomes(case, "/cpu:0", 3), strict=True):
        np.testing.assert_array_equal(found, expected, strict=True)


# NVRTC and CuPy themselves, which need no GPU for this.


@pytest.fixture
def cupy(request):
    if request.config.getoption("gpu") == "emulated":
        pytest.skip("the emulated GPU has taken the place of CuPy")
    return pytest.importorskip("cupy.cuda")


@contextlib.contextmanager
def planned_only():
    """Yields the programs that runs make. Each run then fails, before it would compile anything."""
    programs = []

    class Noted(GpuProgram):
        def __init__(self, *arguments, **keywords):
            super().__init__(*arguments, **keywords)
            programs.append(self)

    def refuse(*arguments):
        raise tf.errors.CancelledError(None, None, "")

    with gpus.provided("emulated"), pytest.MonkeyPatch.context() as patch:
        patch.setattr(compiler, "GpuProgram", Noted)
        patch.setattr(compiler, "Executable", refuse)
        yield programs


def plan(fetches, feed):
    """With values for the variables, which no GPU is there to compute."""
    with tf.Session() as session, contextlib.suppress(tf.errors.OpError):
        for x in tf.global_variables():
            session._state.store.values[x.op] = np.zeros(x.shape.as_list(), x.dtype.as_numpy_dtype)
        session.run(fetches, feed)


def plan_case(case):
    with tf.Graph().as_default(), tf.device("/gpu:0"):
        plan(case(make := Inputs()), make.feed)


def assert_nvrtc_compiles(programs):
    items = (item for program in programs for item in launches.all_items(program.items))
    sources = dict(launches.source_of(item) for item in items if isinstance(item, launches.Launch))
    texts = ("\n".join([launches.preamble(), *list(sources.values())[start::12]]) for start in range(12))
    ptx = b"".join(cuda.compile_source(text, 75, as_ptx=True) for text in texts).decode()
    assert set(re.findall(r"\.entry (\w+)", ptx)) == sources.keys() != set()
    return ptx


def test_nvrtc_compiles_every_case_for_the_gpu(cupy):
    with planned_only() as programs:
        for case in CASES:
            plan_case(case)
    assert_nvrtc_compiles(programs)
    items = (item for program in programs for item in launches.all_items(program.items))
    written = {node.type for item in items for node in getattr(item, "nodes", ())}
    assert set(GPU_WRITERS) - written <= {"Upload"}, "add a case"


def test_nvrtc_compiles_every_tile_for_the_gpu(cupy, monkeypatch):
    with planned_only() as programs:
        for dtype, tile in TILES:
            plan_case(with_tile(monkeypatch, dtype, tile))
    assert ".local" not in assert_nvrtc_compiles(programs), "a tile no longer fits in registers"


def test_nvrtc_compiles_the_op_table_for_the_gpu(cupy):
    """Of the rows, those that bring a new op, or a new dtype for one."""
    seen = set()
    with planned_only() as programs:
        for _, row in (parameter.values for parameter in all_cases()):
            with tf.Graph().as_default() as graph, tf.device("/gpu:0"), contextlib.suppress(TypeError, ValueError):
                outputs, feed = harness.build(tf, row)
                ops = (op for op in graph.get_operations() if op._definition.scalar or op._definition.reduction)
                if not seen >= (kinds := {(op.type, op.inputs[0].dtype, op.outputs[0].dtype) for op in ops}):
                    seen |= kinds
                    plan(outputs, feed)
    assert len({kind for kind, *_ in seen}) > len([x for x in REGISTRY.values() if x.scalar]) / 2
    assert_nvrtc_compiles(programs)


def test_nvrtc_makes_machine_code_for_known_gpus_and_ptx_for_newer(cupy):
    source = launches.preamble() + '\nextern "C" __global__ void nothing() {}'
    assert cuda.compile_source(source, 86).startswith(b"\x7fELF")
    assert b".entry nothing" in cuda.compile_source(source, 990)
    with pytest.raises(cuda.Failure, match="undefined"):
        cuda.compile_source("int x = y;", 86)


def parameters_of(function):
    """Cython puts a function's signature in the first line of its docstring."""
    line = (function.__doc__ or "").partition("\n")[0]
    if "(" not in line:
        return [name for name in inspect.signature(function).parameters if name != "self"]
    names = [re.split(r"[=:]", item)[0].split()[-1] for item in re.search(r"\((.*?)\)", line)[1].split(",") if item]
    return [name for name in names if name != "self"]


@pytest.mark.parametrize("path", [
    "runtime.getDeviceCount", "runtime.getDeviceProperties", "runtime.memcpyAsync", "nvrtc.getVersion",
    "nvrtc.getSupportedArchs", "nvrtc.createProgram", "nvrtc.compileProgram", "nvrtc.getCUBIN", "nvrtc.destroyProgram",
    "Module.load", "Module.get_function", "MemoryPool.malloc", "MemoryPool.set_limit", "MemoryPool.free_all_blocks",
    "Stream.begin_capture", "Stream.end_capture", "Stream.synchronize", "Graph.launch",
    "runtime.setDevice",
])  # fmt: skip
def test_the_emulated_gpu_has_the_signatures_of_cupy(cupy, path):
    owner, name = path.split(".")
    ours, theirs = (parameters_of(getattr(getattr(module, owner), name)) for module in (emulated_gpu, cupy))
    assert ours == theirs[: len(ours)]


def test_the_numbers_and_buffers_for_a_gpu_are_those_of_cupy(cupy):
    runtime = cupy.runtime
    kinds = runtime.memcpyHostToDevice, runtime.memcpyDeviceToHost, runtime.memcpyDeviceToDevice
    assert kinds == (cuda.TO_DEVICE, cuda.TO_HOST, cuda.ON_DEVICE)
    errors = [runtime.CUDARuntimeError(status) for status in (cuda._OUT_OF_MEMORY, cuda._NO_DRIVER, cuda._NO_DEVICE)]
    names = ["cudaErrorMemoryAllocation", "cudaErrorInsufficientDriver", "cudaErrorNoDevice"]
    assert [str(error).partition(":")[0] for error in errors] == names
    assert [type(cuda._translated(error)) for error in errors] == [MemoryError, cuda.Failure, cuda.Failure]
    assert issubclass(cupy.memory.OutOfMemoryError, MemoryError)
    memory = np.zeros(8, np.uint8)
    pointer = cupy.PinnedMemoryPointer(types.SimpleNamespace(ptr=memory.ctypes.data, size=8), 0)
    np.frombuffer(pointer, np.uint8)[:] = 7
    assert memory.tolist() == [7] * 8
