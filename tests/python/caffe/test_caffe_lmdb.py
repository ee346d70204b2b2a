"""Our reader of LMDB, on files that the library wrote."""

import random
import struct
from pathlib import Path

import lmdb
import pytest

from rtensor.caffe import CaffeError, _lmdb

#: Only the newer `lmdb` package can write the format of LMDB 1.0.
FORMATS = [{}, {"lib_version": 1}] if hasattr(lmdb.Environment, "lib_version") else [{}]


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def put(records, **options):
    with lmdb.open("db", map_size=1 << 26, **options) as database, database.begin(write=True) as transaction:
        for key, value in records.items():
            transaction.delete(key) if value is None else transaction.put(key, value)


@pytest.mark.parametrize("options", FORMATS)
@pytest.mark.parametrize("at_once", [1, 7, 5000])
def test_a_deep_tree_after_changes(options, at_once):
    draws, sizes = random.Random(0), [0, 9, 2100, 9000]
    records = {draws.randbytes(draws.randint(1, 500)): draws.randbytes(draws.choice(sizes)) for _ in range(600)}
    for changes in records, dict.fromkeys(list(records)[::3]), dict.fromkeys(list(records)[::5], b"new"):
        put(changes, **options)
        records = records | changes
        assert list(_lmdb.read("db", at_once)) == [x for _, x in sorted(records.items()) if x is not None]


def test_others_may_write_between_batches():
    put({b"a": b"1", b"b": b"2", b"c": b"3"})
    values = _lmdb.read("db", 1)
    assert next(values) == b"1"
    for changes in {b"b": None}, {b"d": b"4"}, {b"a": None}:
        put(changes)
    assert list(values) == [b"3", b"4"]


def test_writing_grows_the_database():
    records = [(b"%0511d" % number, bytes([number % 256]) * (number % 7 * 1500)) for number in range(2500)]
    _lmdb.write("db", records)
    assert list(_lmdb.read("db")) == [value for _, value in records]


@pytest.mark.parametrize(("page", "offset", "layout", "value", "complaint"), [
    (0, 16, "I", 0, "not LMDB"), (0, 40, "I", 0, "a page has 0 bytes"), (1, 92, "H", 4, "dupsort"),
    (1, 94, "H", 999, "999 deep"), (1, 94, "H", 2, "page 2 is damaged"), (1, 120, "Q", 3, "2 of its 3 records"),
    (1, 120, "Q", 0, "empty"), (1, 128, "Q", 2**60, "cut short"), (2, 12, "H", 0xFFFF, "page 2 is damaged"),
    (2, 16, "H", 0xFFFF, "page 2 is damaged"), (2, -2, "c", b"z", "out of order"), (2, -10, "I", 99, "page 2 is"),
    (2, -6, "H", 2, "named databases"), (2, -28, "I", 2**31, "the most is"),
    (3, 0, "Q", 9, "not where its key says"),
])  # fmt: skip
def test_damage_is_named(page, offset, layout, value, complaint):
    put({b"a": b"1", b"b": bytes(100_000)})
    data = bytearray(Path("db/data.mdb").read_bytes())
    [page_size] = struct.unpack_from("<I", data, 40)
    struct.pack_into(f"<{layout}", data, page * page_size + offset % page_size, value)
    Path("db/data.mdb").write_bytes(data)
    with pytest.raises(CaffeError, match=f"^Cannot read the database db: .*({complaint})"):
        list(_lmdb.read("db"))
