"""A public module has the names that it declares, loads each on first use, and has no others."""

import importlib
import pickle
import sys

import pytest

import rtensor as tf
from rtensor._dropin import public
from support.rscript import launch, printed

PACKAGE = """
from typing import TYPE_CHECKING
from rtensor._engine.core.namespaces import declare_names

if TYPE_CHECKING:
    from fruit import pear as _pear, shown as shown
    from fruit.apple import apple as apple, core

    bosc = _pear.pear
    pair = [apple, core]
    same_pair = pair

    def __getattr__(name): ...

declare_names(__name__, lambda: {"Fig": "computed"})
"""
FILES = {"__init__": PACKAGE, "apple": "apple, core = 1, 2", "pear": "pear = 3", "shown": ""}


@pytest.fixture
def fruit(tmp_path, monkeypatch):
    (tmp_path / "fruit").mkdir()
    for name, source in FILES.items():
        (tmp_path / "fruit" / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("fruit")
    for name in [name for name in sys.modules if name.partition(".")[0] == "fruit"]:
        del sys.modules[name]


def test_names_load_one_by_one_and_then_stay(fruit):
    assert dir(fruit) == ["Fig", "apple", "bosc", "pair", "same_pair", "shown"]
    assert (fruit.bosc, "fruit.apple" in sys.modules, vars(fruit)["bosc"]) == (3, False, 3)
    assert (fruit.same_pair, fruit.same_pair is fruit.pair, fruit.Fig) == ([1, 2], True, "computed")


def test_a_star_gives_just_the_declared_names(fruit):
    exec("from fruit import *", names := {})
    assert sorted(names.keys() - {"__builtins__"}) == dir(fruit)


def test_the_dict_of_a_module_has_every_name_and_can_be_written(fruit):
    assert [fruit.__dict__[name] for name in ("apple", "bosc", "Fig")] == [1, 3, "computed"]
    fruit.__dict__["apple"] = 4
    assert (fruit.apple, vars(fruit)["apple"]) == (4, 4)


def test_a_submodule_neither_leaks_nor_hides_a_name(fruit):
    exec("import fruit.apple; from fruit import pear", names := {})
    assert (fruit.apple, names["pear"].pear, fruit.shown.__name__) == (1, 3, "fruit.shown")
    assert [name for name in ("pear", "core", "_pear", "TYPE_CHECKING", "declare_names") if hasattr(fruit, name)] == []


def test_no_namespace_shows_the_modules_that_implement_it():
    with tf.Graph().as_default():  # or reaching `compat.v2` would turn eager mode on
        shown = {module.__name__: module for _, module, _ in public.namespaces()}
    loaded = [name.rpartition(".")[::2] for name in sys.modules]
    hidden = [(shown[home], name) for home, name in loaded if home in shown and name not in dir(shown[home])]
    assert (tf.train, "saver") in hidden
    assert [(module, name) for module, name in hidden if name[0] != "_" and hasattr(module, name)] == []


@pytest.mark.parametrize("path", ["nn.reduce_sum", "train.saver", "losses.nothing", "compat.v2.nn.xw_plus_b"])
def test_a_name_is_not_looked_for_elsewhere(path):
    with tf.Graph().as_default(), pytest.raises(AttributeError, match=f"^rtensor does not provide tf.{path}.$"):
        eval(f"tf.{path}")


def test_a_namespace_is_pickled_by_its_name():
    assert pickle.loads(pickle.dumps([tf, tf.nn])) == [tf, tf.nn]


def test_the_import_loads_neither_sessions_nor_the_library(tmp_path):
    source = "import sys, rtensor; print([x for x in sys.modules if x.startswith(tuple(sys.argv[1:]))])"
    parts = ["rtensor._engine.runtime", "rtensor._formats", "rtensor.nn", "rtensor.train", "scipy", "google.protobuf"]
    assert printed(launch([sys.executable, "-c", source, *parts], tmp_path)) == ["[]"]
