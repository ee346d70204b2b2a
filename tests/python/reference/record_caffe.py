"""Records what Caffe 1.0 gives. In tests/python, with the Python that has it: `python -B -m reference.record_caffe`."""

import os
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from reference import caffe_layers, caffe_programs

CASES = {**caffe_layers.CASES, **caffe_programs.CASES}
RECORDING = Path(__file__).resolve().parent / "recorded" / "caffe.npz"
FIXTURES = Path(__file__).resolve().parents[1] / "fixtures" / "caffe"


@contextmanager
def inside(folder):
    before = os.getcwd()
    os.chdir(str(folder))
    sys.path.insert(0, str(folder))
    yield
    os.chdir(before)


def adam(caffe, form):
    """A solver whose snapshots go to the working folder, in one of the two formats."""
    settings = f'type: "Adam" momentum: 0.9 snapshot_prefix: "adam" snapshot_format: {form}'
    return caffe_programs.solver_for(caffe, settings)


def resumed(caffe, form):
    """Three more steps from the snapshot in the working folder."""
    solver = adam(caffe, form)
    solver.restore("adam_iter_3.solverstate" + ".h5" * (form == "HDF5"))
    solver.step(3)
    return dict(caffe_layers.contents(solver.net), iteration=solver.iter)


def write_snapshots(caffe):
    for form in ("BINARYPROTO", "HDF5"):
        solver = adam(caffe, form)
        solver.step(3)
        solver.snapshot()


def main():
    import caffe

    recorded = {}
    for name, case in CASES.items():
        with tempfile.TemporaryDirectory() as folder, inside(folder):
            recorded.update((f"{name}: {key}", np.array(value)) for key, value in case(caffe).items())
    for writer in ("caffe", "rtensor"):  # the tests hold rtensor to the files in its folder
        with inside(FIXTURES / writer):
            if writer == "caffe":
                write_snapshots(caffe)
            for form in ("BINARYPROTO", "HDF5"):
                recorded.update((f"{writer} {form}: {key}", np.array(x)) for key, x in resumed(caffe, form).items())
            for path in Path().glob("*.prototxt"):
                path.unlink()
    np.savez_compressed(str(RECORDING), **recorded)


if __name__ == "__main__":
    main()
