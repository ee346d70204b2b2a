"""Unseeded means fresh: in each process, session, fork and initialisation of an iterator."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import rtensor as tf
from rtensor._engine.core.opdef import REGISTRY
from support import unseeded
from support.platforms import needs
from support.unseeded import Dataset, N

FORKS = needs("fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.fixture(scope="module")
def processes(tmp_path_factory):
    """What each of two processes drew."""
    environment = {**os.environ, "PYTHONPATH": str(Path(tf.__file__).parents[1])}
    command = [sys.executable, "-W", "ignore::DeprecationWarning", unseeded.__file__]
    outputs = [subprocess.check_output(command, cwd=tmp_path_factory.mktemp("run"), env=environment) for _ in range(2)]
    return list(map(json.loads, outputs))


@pytest.mark.parametrize("name", unseeded.SOURCES)
def test_no_two_draws_agree(processes, name):
    occasions = {}
    for number, process in enumerate(processes):
        for occasion, rounds in process.items():
            for draws in rounds:
                occasions.setdefault(draws[name], []).append(f"{occasion} in process {number}")
    assert [same for same in occasions.values() if len(same) > 1] == []


def test_every_op_with_a_seed_has_a_row():
    REGISTRY.load_all()
    with_seed = {name for name, op in REGISTRY.items() if "seed" in [*op.attrs, *(x.name for x in op.signature)]}
    with_seed = {name for name in with_seed if not name.startswith("Stateless")}  # these cannot go without a seed
    with_state = {name for name, op in REGISTRY.items() if op.initial_state}
    rows = unseeded.TENSORS | {name: unseeded.one_shot(make) for name, make in unseeded.DATASETS.items()}
    for make in rows.values():
        make()
    assert (with_seed | with_state) - {op.type for op in tf.get_default_graph().get_operations()} == {"Print"}


def epochs(dataset, count=2):
    element, session = dataset.make_one_shot_iterator().get_next(), tf.Session()
    return [session.run(element).tolist() for _ in range(count)]


@pytest.mark.parametrize(
    "repeated",
    [
        pytest.param(lambda x: x.repeat(), id="fused"),
        pytest.param(lambda x: x.prefetch(1).repeat(), id="apart"),
        pytest.param(lambda x: x.repeat(2).take(4 * N).repeat(), id="fused, and repeated again"),
        pytest.param(unseeded.inside, id="flat_map"),
    ],
)
@pytest.mark.parametrize("reshuffles", [True, False])
def test_each_epoch_has_every_row_in_a_new_order_unless_told(repeated, reshuffles):
    dataset = repeated(unseeded.shuffled(reshuffle_each_iteration=reshuffles)).batch(4 * N)
    first, second = epochs(dataset)
    assert sorted(first) == sorted(second) == list(range(4 * N))
    assert (first != second) == reshuffles
    assert epochs(dataset, 1) != [first]


def test_two_branches_of_one_shuffle_keep_their_pairs():
    rows = unseeded.shuffled()
    pairs = Dataset.zip((rows, rows.map(tf.negative))).repeat().map(tf.add)
    assert epochs(pairs.batch(4 * N)) == [[0] * 4 * N] * 2


def test_an_eager_split_of_one_order_is_disjoint(eager):
    rows = unseeded.shuffled(reshuffle_each_iteration=False)
    assert sorted(map(int, [*rows.take(N), *rows.skip(N)])) == list(range(4 * N))


@FORKS
def test_a_child_finishes_the_epoch_of_an_input_producer():
    queue, session = tf.train.range_input_producer(4 * N), tf.Session()
    first, rest = queue.dequeue_many(N), queue.dequeue_many(3 * N)
    tf.train.start_queue_runners(session)
    rows = session.run(first).tolist() + unseeded.in_child(lambda: session.run(rest).tolist())
    assert sorted(rows) == list(range(4 * N))


@FORKS
@pytest.mark.parametrize("skipped", [1, 101], ids=["in the first epoch", "in the second"])
def test_a_child_takes_nothing_from_seeded_streams_and_open_files(tmp_path, skipped):
    (path := tmp_path / "lines").write_text("".join(f"{n:2000}\n" for n in range(100)))
    lines = tf.data.TextLineDataset(path).cache(str(tmp_path / "cache")).repeat(2)
    line, noise, session = lines.make_one_shot_iterator().get_next(), tf.random_normal([], seed=1), tf.Session()
    for _ in range(skipped):
        session.run([line, noise])

    def rest():
        return [float(session.run(noise)), [int(session.run(line)) for _ in range(200 - skipped)]]

    child, parent = unseeded.in_child(rest), rest()
    assert child == parent
    assert parent[1] == (list(range(100)) * 2)[skipped:]
