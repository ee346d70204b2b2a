"""Every fixture, and the output of every writer, is read in a process that has imported nothing but `rtensor`.

`fixtures/released` is what `file_kinds.py write` gave with version 0.1.0.
"""

import json
import sys

import pytest

from rtensor._engine.core.opdef import INDEX, REGISTRY
from support import file_kinds
from support.paths import FIXTURES
from support.platforms import needs
from support.rscript import launch, printed

WEIGHT = {"weight": "[1.0, 2.0, 3.0]"}
GRAPH = {"answer": 24.0, "lacking": []}
#: What each written file holds. Of a dictionary, these are some of the items.
CONTENTS = {
    **dict.fromkeys(["plain.index", "sharded.index", "v1", "export/variables/variables.index"], WEIGHT),
    **dict.fromkeys(["plain.meta", "sharded.meta", "v1.meta", "export/saved_model.pb"], GRAPH),
    **dict.fromkeys(["frozen.pb", "frozen.pbtxt"], GRAPH),
    **dict.fromkeys(["net.caffemodel", "net.caffemodel.h5"], (4, 2)),
    "objects.index": {"weight/.ATTRIBUTES/VARIABLE_VALUE": WEIGHT["weight"]},
    "checkpoint": "v1",
    "events.tfevents": (24,),
    "rows.tfrecord": (b"row".hex(),),
    "vocabulary.json": ("<UNK>", "a", "b"),
}


def files_in(folder):
    return [path for path in sorted(folder.rglob("*")) if path.is_file() and file_kinds.reader_of(path)]


def read_afresh(paths):
    lines = printed(launch([sys.executable, file_kinds.__file__, "read", *paths], FIXTURES))
    return dict(zip(paths, map(json.loads, lines), strict=True))


@pytest.mark.parametrize("is_released", [False, True], ids=["this version", "the last release"])
def test_what_each_writer_wrote(tmp_path, is_released):
    folder = FIXTURES / "released" if is_released else tmp_path
    if not is_released:
        file_kinds.write(folder)
    found = {path.relative_to(folder).as_posix(): value for path, value in read_afresh(files_in(folder)).items()}
    assert found.keys() == CONTENTS.keys()
    for name, expected in CONTENTS.items():
        if isinstance(expected, dict):
            assert isinstance(found[name], dict), found[name]
            assert {key: found[name][key] for key in expected} == expected, name
        else:
            assert found[name] == json.loads(json.dumps(expected)), name


def test_each_fixture_reads_as_it_does_with_every_op_loaded():
    REGISTRY.load_all()
    paths = [path for path in files_in(FIXTURES) if not path.is_relative_to(FIXTURES / "released")]
    for path, found in read_afresh(paths).items():
        assert found == file_kinds.reader_of(path)(path), path


def test_the_index_of_ops_is_current(tmp_path):
    code = "from rtensor._cli import op_index; print(op_index.text(), end='')"
    found = printed(launch([sys.executable, "-c", code], tmp_path))
    assert found == INDEX.read_text().splitlines(), "Run python -m rtensor._cli.op_index"


EACH_MODULE_FIRST = """
import os, sys, rtensor
from rtensor._engine.core.opdef import REGISTRY
for op_type in sys.argv[1:]:
    if REGISTRY.get(op_type) is None and os.fork() == 0:
        print(REGISTRY[op_type].type, flush=True)
        os._exit(0)
    print(op_type, flush=True) if REGISTRY.get(op_type) else os.wait()
"""


@needs("fork")
def test_any_op_can_be_the_first_to_be_looked_up(tmp_path):
    types = list({row[1]: row[0] for row in map(str.split, INDEX.read_text().splitlines())}.values())
    assert printed(launch([sys.executable, "-c", EACH_MODULE_FIRST, *types], tmp_path)) == types
