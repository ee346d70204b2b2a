"""`caffe`, `convert_imageset` and `compute_image_mean`."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import lmdb
import numpy as np
import pytest
from PIL import Image

from reference.caffe_layers import fc, layer
from reference.caffe_programs import pixels, write
from rtensor import caffe
from rtensor.caffe import _net, _solver, commands
from rtensor.caffe.commands import _nets
from support.paths import ROOT
from support.platforms import IS_WINDOWS, needs

#: The output is w + b, and the loss (2 - w - b)^2 / 2. So a step at rate 1/4 halves the error.
CONSTANTS = "dummy_data_param { shape { dim: [1, 1] } data_filler { value: 1 } data_filler { value: 2 } }"
NET = (
    layer("DummyData", CONSTANTS, "", "x t")
    + fc("x", "y", outputs=1)
    + layer("EuclideanLoss", "", "y t", "loss")
    + layer("Power", 'include { stage: "a" min_level: 2 }', "t", "extra")
)
SOLVER = 'net: "net.prototxt" base_lr: 0.25 lr_policy: "fixed" max_iter: 3 snapshot_prefix: "s" '
PREFIX = r"[IWEF]\d{4} \d\d:\d\d:\d\d\.\d{6} +\d+ \S+:\d+\] "


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(_nets, "use_as_caffe", lambda: None)
    monkeypatch.setenv("GLOG_minloglevel", "0")
    monkeypatch.setenv("RTENSOR_JIT", "never")
    write("net.prototxt", NET)
    write("solver.prototxt", SOLVER)


@pytest.fixture
def run(capsys):
    """The lines of the log, without their prefixes."""

    def run(line, status=0):
        assert commands.main(line.split()) == status
        return re.sub(f"(?m)^{PREFIX}", "", capsys.readouterr().err).splitlines()

    return run


def weight(iteration):
    return caffe.Net("net.prototxt", caffe.TEST, weights=f"s_iter_{iteration}.caffemodel").params["y"][0].data.item()


def snapshots():
    return sorted(int(path.stem.split("_")[-1]) for path in Path().glob("*.solverstate"))


@pytest.mark.parametrize("line", [
    "train --solver=solver.prototxt", "train -solver solver.prototxt", "--solver solver.prototxt train",
    "-solver=solver.prototxt -- train", "train -flagfile flags", "train --fromenv=solver",
    "train -solver other -solver solver.prototxt -sigint-effect none -nologtostderr -alsologtostderr=YES -v 0x1",
    "train -solver solver.prototxt --nofoo --undefok=foo", "train -tryfromenv gpu,solver",
])  # fmt: skip
def test_spellings_of_flags(line, run, monkeypatch):
    write("flags", "# a comment\n\n  --solver=solver.prototxt\r\n")
    monkeypatch.setenv("FLAGS_solver", "solver.prototxt")
    run(line)
    assert weight(3) == 0.875


@pytest.mark.parametrize(("line", "complaint"), [
    ("", "usage: caffe"), ("fit", "Unknown action 'fit'"), ("train", "with --solver"),
    ("train -solver", "needs a value"),
    ("train -slover x", "Did you mean --solver"), ("time -iterations many", "whole number"), ("-help=maybe", "true or"),
    ("time -phase train", "TRAIN or TEST"), ("train -solver a -weights b -snapshot c", "not both"),
    ("train -solver nowhere", "Could not open file nowhere"), ("-flagfile loop", "includes itself"),
    ("train -solver solver.prototxt -gpu first", "takes numbers"), ("device_query -gpu 99", "no GPU 99"),
    ("test -model net.prototxt", "with --weights"), ("time -model net.prototxt -iterations 0", "positive"),
    ("train -solver outside.prototxt", "leads out of"), ("train -solver lost.prototxt", "nowhere, which is missing"),
    ("convert_imageset -backend leveldb a b c", "is lmdb"), ("compute_image_mean nowhere", "nowhere.*No such file"),
])  # fmt: skip
def test_a_bad_command_line(line, complaint, run):
    write("loop", "--flagfile=loop")
    write("outside.prototxt", SOLVER.replace('"s"', '"../s"'))
    write("lost.prototxt", SOLVER.replace('"s"', '"nowhere/s"'))
    log = "\n".join(run(line, status=1))
    assert re.search(complaint, log)
    assert "Solving" not in log


def test_the_log_of_training(run):
    write("solver.prototxt", SOLVER + "display: 3 test_iter: 2 test_interval: 3")
    log = run("train -solver solver.prototxt -log_dir .")
    assert [re.sub(r"\(0 iter/s, .*s/3 iters\)", "()", line) for line in log[2:]] == [
        "Solving ", "Learning Rate Policy: fixed",
        "Iteration 0, Testing net (#0)", "    Test net output #0: loss = 2 (* 1 = 2 loss)",
        "Iteration 0 (), loss = 2", "    Train net output #0: loss = 2 (* 1 = 2 loss)", "Iteration 0, lr = 0.25",
        "Snapshotting to binary proto file s_iter_3.caffemodel",
        "Snapshotting solver state to binary proto file s_iter_3.solverstate",
        "Iteration 3, loss = 0.03125",
        "Iteration 3, Testing net (#0)", "    Test net output #0: loss = 0.03125 (* 1 = 0.03125 loss)",
        "Optimization Done.", "Optimization Done.",
    ]  # fmt: skip
    [copy] = Path().glob("caffe.*.log.INFO.*")
    assert re.split(PREFIX, copy.read_text())[1:] == [f"{line}\n" for line in log]
    assert IS_WINDOWS or Path("caffe.INFO").samefile(copy)  # a link needs a privilege there
    assert run("train -solver solver.prototxt -minloglevel 1") == []


@pytest.mark.parametrize(("setting", "flags", "steps"), [
    ("", "-weights first.caffemodel", 6), ('weights: "first.caffemodel"', "", 6),
    ('weights: "nowhere"', "-weights s_iter_1.caffemodel,first.caffemodel", 6),
    ('weights: "nowhere"', "-snapshot s_iter_1.solverstate", 3),
])  # fmt: skip
def test_training_goes_on_from_weights_or_a_snapshot(setting, flags, steps, run):
    write("solver.prototxt", SOLVER + "snapshot: 1")
    run("train -solver solver.prototxt")
    os.rename("s_iter_3.caffemodel", "first.caffemodel")
    write("solver.prototxt", SOLVER + setting)
    run(f"train -solver solver.prototxt {flags}")
    assert weight(3) == 1 - 0.5**steps


def test_snapshots_are_named_after_the_solver_by_default(run):
    write("solver.prototxt", SOLVER.replace('snapshot_prefix: "s"', "snapshot: 3"))
    run("train -solver solver.prototxt")
    assert Path("solver_iter_3.caffemodel").exists()


@pytest.mark.parametrize(("name", "flags", "expected"), [
    ("SIGINT", "", [1]), ("SIGINT", "-sigint_effect snapshot", [1, 3]), ("SIGINT", "-sigint_effect none", [3]),
    pytest.param("SIGHUP", "", [1, 3], marks=needs("SIGHUP")),
    pytest.param("SIGHUP", "-sighup_effect stop", [1], marks=needs("SIGHUP")),
])  # fmt: skip
def test_a_signal_takes_effect_after_its_step(name, flags, expected, run, monkeypatch):
    number, pending = getattr(signal, name), [True]
    monkeypatch.setattr(_solver.Solver, "_display", lambda _: pending and pending.pop() and signal.raise_signal(number))
    write("solver.prototxt", SOLVER + "display: 1")
    handler = signal.getsignal(number)
    log = run(f"train -solver solver.prototxt {flags}")
    assert (snapshots(), "Optimization stopped early." in log) == (expected, expected == [1])
    assert weight(expected[0]) == 1 - 0.5 ** expected[0]
    assert signal.getsignal(number) == handler


def test_ctrl_c_ends_a_test_early_where_there_is_no_sighup(run, monkeypatch):
    monkeypatch.delattr(signal, "SIGHUP", raising=False)
    monkeypatch.setattr(_net.Net, "_added_output", lambda *_: signal.raise_signal(signal.SIGINT))
    write("solver.prototxt", SOLVER + "test_iter: 1000000 test_interval: 2 test_initialization: false")
    assert "Test interrupted." in run("train -solver solver.prototxt")
    assert snapshots() == [2]


@needs("exec")
def test_ctrl_c_leaves_a_snapshot_though_it_closes_the_pipe_of_the_log():
    write("solver.prototxt", SOLVER.replace("max_iter: 3", "max_iter: 100000000 display: 1"))
    write("script.py", "import os\nos.execvp('caffe', ['caffe', 'train', '-solver', 'solver.prototxt'])")
    command = [sys.executable, "-m", "rtensor", "run", "script.py"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, env={**os.environ, "PYTHONPATH": str(ROOT)}) as process:
        try:
            next(line for line in process.stderr if b"Iteration 1," in line)
            process.stderr.close()
            process.send_signal(signal.SIGINT)
            process.wait(60)
        finally:
            process.kill()
    [iteration] = snapshots()
    assert weight(iteration) == pytest.approx(1 - 0.5**iteration)


def test_a_script_finds_the_commands_through_the_shell(run_script, tmp_path):
    write("the solver é.prototxt", SOLVER)
    done = run_script(f"""
import subprocess
train = 'caffe train -solver "the solver \\xe9.prototxt"'
for line in [train, "compute_image_mean nowhere", "convert_imageset -help"]:
    print(subprocess.run(line, shell=True, cwd={str(tmp_path)!a}, capture_output=True).returncode)
""")
    assert (done.stdout.split(), weight(3)) == (["0", "1", "0"], 0.875)


def test_several_gpus_multiply_the_batch(run, monkeypatch):
    monkeypatch.setattr(_nets, "_choose_device", lambda gpus: None)
    passes = []
    monkeypatch.setattr(caffe.DummyDataLayer, "forward", lambda *_: passes.append(1))
    run("train -solver solver.prototxt -gpu 0,1")
    assert (len(passes), weight(3)) == (6, 0.875)


def test_scoring_with_a_level_and_stages(run):
    run("train -solver solver.prototxt")
    assert run("test -model net.prototxt -weights s_iter_3.caffemodel -iterations 2 -level 2 -stage b,a")[1:] == [
        "Running for 2 iterations.",
        "Batch 0, extra = 2", "Batch 0, loss = 0.03125", "Batch 1, extra = 2", "Batch 1, loss = 0.03125",
        "Loss: 0.03125", "extra = 2", "loss = 0.03125 (* 1 = 0.03125 loss)",
    ]  # fmt: skip


def test_timing_lists_each_layer_both_ways(run):
    log = "\n".join(run("time -model net.prototxt -iterations 2"))
    assert re.findall(r"(\w+)\t(\w+): \S+ ms", log) == [
        (name, way) for name in ("x", "y", "loss") for way in ("forward", "backward")
    ]
    assert re.findall(r"Average (\S+).*: \S+ ms", log) == ["Forward", "Backward", "Forward-Backward"]
    assert "Initial loss: 2\n" in log


@pytest.fixture
def images():
    arrays = [pixels(str(number), (4, 6, 3)) for number in range(3)]
    for number, array in enumerate(arrays):
        Image.fromarray(array).save(f"an image {number}.png")
    write("list.txt", "an image 0.png 7\r\nlost.png 1\n\nan image 1.png\t-8 \nan image 2.png 9")
    return np.array(arrays).transpose(0, 3, 1, 2)[:, ::-1]


def stored():
    with lmdb.open("db", readonly=True) as database, database.begin() as transaction:
        return {key.decode(): caffe.Datum.FromString(value) for key, value in transaction.cursor()}


@pytest.mark.parametrize("flags", ["", "-encoded", "-encode_type bmp", "-noshuffle -gray=false -check_size"])
def test_images_go_into_a_database_and_their_mean_comes_out(flags, images, run):
    assert any("Could not open or find file ./lost.png" in x for x in run(f"convert_imageset ./ list.txt db {flags}"))
    labels = {"00000000_an image 0.png": 7, "00000002_an image 1.png": -8, "00000003_an image 2.png": 9}
    assert {key: datum.label for key, datum in stored().items()} == labels
    assert {datum.encoded for datum in stored().values()} == {"encode" in flags}
    log = run("compute_image_mean db mean.binaryproto")
    mean = caffe.io.blobproto_to_array(caffe.BlobProto.FromString(Path("mean.binaryproto").read_bytes()))
    np.testing.assert_allclose(mean, images.mean(0, keepdims=True), 1e-6, strict=True)
    assert log[-1] == f"mean_value channel [2]: {images[:, 2].mean():g}"


def test_images_are_made_grey_resized_and_shuffled(images, run):
    write("list.txt", "".join(f"an image 0.png {label}\n" for label in range(1200)))
    run("convert_imageset -gray -shuffle -resize_height 2 -resize_width 3 ./ list.txt db")
    data = list(stored().values())
    labels = [datum.label for datum in data]
    assert sorted(labels) == list(range(1200)) != labels
    grey = np.tensordot([0.114, 0.587, 0.299], images[0], 1).reshape(1, 2, 2, 3, 2).mean((2, 4))
    np.testing.assert_allclose(caffe.io.datum_to_array(data[0]), grey, atol=1)


def test_a_list_without_labels(images, run):
    os.rename("an image 0.png", "2007.png")
    run(f"convert_imageset ./ {write('list.txt', '2007.png')} db")
    assert [datum.label for datum in stored().values()] == [0]


def test_a_photograph_is_turned_upright_and_16_bits_become_8(run):
    (exif := Image.Exif())[0x0112] = 6
    Image.new("L", (6, 4)).save("turned.jpg", exif=exif)
    Image.fromarray(np.full((1, 1), 0x1234, np.uint16)).save("deep.png")
    write("list.txt", "turned.jpg 0\ndeep.png 1")
    run("convert_imageset -gray ./ list.txt db")
    turned, deep = stored().values()
    assert (turned.height, turned.width, deep.data) == (6, 4, b"\x12")


@pytest.mark.parametrize(("listed", "words", "complaint"), [
    ("small.png 1\nan image 0.png 2", "-check_size ./ list.txt db", r"0.png has the shape \(3, 4, 6\)"),
    ("small.png 1", "nowhere/ list.txt db", "No image of list.txt can be read"),
    ("small.png 0\nsmall.png,1", "./ list.txt db", "'small.png,1' of list.txt needs"),
    ("small.png 0.5", "./ list.txt db", "a whole number"),
    ("small.png 1", "./ list.txt net.prototxt", "there already"),
    ("small.png 1", "-resize_width 3 ./ list.txt db", "Give both"),
])  # fmt: skip
def test_a_failed_conversion_leaves_nothing(listed, words, complaint, images, run):
    Image.new("RGB", (1, 1)).save("small.png")
    write("list.txt", listed)
    before = set(os.listdir())
    assert re.search(complaint, run(f"convert_imageset {words}", status=1)[-1])
    assert set(os.listdir()) == before
