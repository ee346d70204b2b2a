"""Real libraries run unchanged under the drop-in. The Makefile installs them, and names their folder in LIBRARIES."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

from libraries.record import HERE, RECORDING, numbers_printed_by
from support.paths import ROOT

#: For each program, its library and the numbers that it prints on TensorFlow 1.15.5.
PRINTED = json.loads(RECORDING.read_text())
FOLDER = os.environ.get("LIBRARIES", "")


def pinned_in(name):
    return dict(re.findall(r"^(\S+)==(\S+)$", (HERE / f"{name}.txt").read_text(), re.MULTILINE))


def programs_for(folder):
    """A folder is named after the list that was installed in it."""
    libraries = pinned_in(Path(folder).name or "libraries")
    return [name for name, row in PRINTED.items() if row["library"] in libraries]


@pytest.mark.skipif(not FOLDER, reason="LIBRARIES names no folder with the libraries installed")
@pytest.mark.parametrize("program", programs_for(FOLDER))
def test_a_program_prints_what_it_does_on_tensorflow(program):
    path = os.pathsep.join([str(ROOT), FOLDER])
    numbers = numbers_printed_by([sys.executable, "-m", "rtensor", "run"], program, PYTHONPATH=path)
    assert numbers == pytest.approx(PRINTED[program]["numbers"], rel=1e-4, abs=1e-4)


def test_the_manual_lists_the_libraries_that_have_a_program():
    page, versions = (ROOT / "docs" / "libraries.md").read_text(), pinned_in("all-libraries")
    rows = dict(re.findall(r"^\| `([\w-]+)` \| (\d[^|]*) \|", page, re.MULTILINE))
    assert rows.keys() == {row["library"] for row in PRINTED.values()}
    assert [library for library in rows if versions[library] not in rows[library].split(", ")] == []
