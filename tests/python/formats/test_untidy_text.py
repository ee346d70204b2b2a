"""Text files as people and spreadsheets leave them, and as scripts handle them."""

import os
from pathlib import Path

import pytest
from PIL import Image

import rtensor as tf
from reference.caffe_layers import inputs, layer, load
from rtensor import caffe
from support.platforms import needs


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_vocabulary_loses_its_empty_last_lines_but_keeps_a_space():
    Path("words").write_bytes(b"a\r\n \r\n\r\n\r\n")
    table, session = tf.contrib.lookup.index_table_from_file("words"), tf.Session()
    session.run(table.initializer)
    assert session.run([table.size(), table.lookup(" ")]) == [2, 1]


@pytest.mark.parametrize(("text", "defaults", "delimiter", "expected"), [
    ("1,2\n\n  \n3,4\n", [0, 0], ",", [1, 3]),
    ("1 2\n \n3 4\n", [0, 0], " ", [1, 0, 3]),
    ("1\n\n3\n", [0], ",", [1, 0, 3]),
])  # fmt: skip
def test_a_blank_row_is_skipped_unless_it_could_be_a_record(text, defaults, delimiter, expected):
    Path("rows.csv").write_text(text)
    rows = tf.data.experimental.CsvDataset("rows.csv", defaults, field_delim=delimiter).batch(9)
    assert tf.Session().run(rows.make_one_shot_iterator().get_next())[0].tolist() == expected


IMAGES = layer("ImageData", 'image_data_param { source: "list" batch_size: 1 }', "", "x z")


@needs("names of files that are not Unicode")
def test_an_image_list_names_files_by_their_bytes():
    Image.new("RGB", (1, 1)).save(os.fsdecode(b"caf\xe9.png"))
    Path("list").write_bytes(b"caf\xe9.png 7\r")
    assert load(caffe, IMAGES).forward()["z"].tolist() == [7]


def test_an_image_without_a_label_is_named():
    Path("list").write_text("b.png 1\na.png\n")
    with pytest.raises(caffe.CaffeError, match=r"'a\.png' of list needs .*a whole number"):
        load(caffe, IMAGES)


def test_a_lone_backslash_stays_one():
    assert load(caffe, r'name: "data\list"' + inputs(x=(1,))).name == r"data\list"


def test_a_gfile_may_be_used_after_its_block():
    with tf.gfile.GFile("notes", "w") as file:
        file.write("text")
    file.flush()
    with tf.gfile.GFile("notes") as file:
        file.read()
    assert file.read() == "text"
