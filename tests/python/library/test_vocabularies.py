"""Saved vocabularies."""

import os
import pickle

import pytest

import rtensor as tf
from rtensor.contrib.learn.preprocessing import VocabularyProcessor
from support.paths import FIXTURES


def test_tensorflows_saved_vocabulary_is_read():
    processor = VocabularyProcessor.restore(FIXTURES / "vocabulary.pickle")
    assert next(processor.transform(["b z a"])).tolist() == [2, 0, 1, 0]


def test_a_saved_vocabulary_runs_no_code(tmp_path):
    class Folder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    (tmp_path / "vocab").write_bytes(pickle.dumps(Folder()))
    with pytest.raises(tf.errors.DataLossError, match="vocab is not a saved VocabularyProcessor"):
        VocabularyProcessor.restore(tmp_path / "vocab")
    assert not (tmp_path / "made").exists()


def test_a_tokenizer_that_was_not_saved_is_not_replaced_silently(tmp_path):
    VocabularyProcessor(2, tokenizer_fn=list).fit(["ab"]).save(tmp_path / "vocab")
    again = VocabularyProcessor.restore(tmp_path / "vocab")
    assert again.vocabulary_.get("b") == 2
    with pytest.raises(ValueError, match="tokenizer_fn"):
        next(again.transform(["ab"]))
