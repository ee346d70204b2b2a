"""`tf.contrib.learn.preprocessing`: from documents to rows of word numbers."""

from __future__ import annotations

import io
import json
import pickle
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NoReturn, Self

import numpy as np

from rtensor._engine.core.errors import DataLossError
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.core.static import Array
from rtensor._formats import durable

__all__ = ["CategoricalVocabulary", "VocabularyProcessor", "tokenizer"]

#: A run of capitals, the first word of "CamelCase", or else a word with its hyphens and apostrophes.
_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z][a-z]+(?=[A-Z])|[-'\w]+")


def tokenizer(iterator: Iterable[str]) -> Iterator[list[str]]:
    """The words of each document."""
    return map(_WORD.findall, iterator)


class CategoricalVocabulary:
    """Numbers for words, from 1 on; 0 is for unknown ones. Scripts read `_mapping` and `_reverse_mapping`."""

    def __init__(self, unknown_token: Any = "<UNK>", support_reverse: bool = True) -> None:
        self._unknown_token = unknown_token
        self._freq: dict[Any, int] = {}
        self._freeze = False
        self._number([])

    def _number(self, words: Iterable[Any]) -> None:
        self._reverse_mapping = [self._unknown_token, *words]
        self._mapping = {word: number for number, word in enumerate(self._reverse_mapping)}

    def __len__(self) -> int:
        return len(self._mapping)

    def freeze(self, freeze: bool = True) -> None:
        """From now on, new words are unknown ones."""
        self._freeze = freeze

    def get(self, category: Any) -> int:
        """A word's number. A new word gets the next one, unless the vocabulary is frozen."""
        if category not in self._mapping and not self._freeze:
            self._mapping[category] = len(self._mapping)
            self._reverse_mapping.append(category)
        return self._mapping.get(category, 0)

    def add(self, category: Any, count: int = 1) -> None:
        """Count a word."""
        if self.get(category):
            self._freq[category] = self._freq.get(category, 0) + count

    def trim(self, min_frequency: int, max_frequency: int = -1) -> None:
        """Keep the words whose counts lie strictly between the limits, and number them from the commonest down."""
        ranked = sorted(self._freq.items(), key=lambda pair: (-pair[1], isinstance(pair[0], str), pair[0]))
        self._freq = {word: count for word, count in ranked if count > min_frequency and not 0 < max_frequency <= count}
        self._number(self._freq)

    def reverse(self, class_id: int) -> Any:
        """The word with this number."""
        return self._reverse_mapping[class_id]


class VocabularyProcessor:
    """Learns a vocabulary from documents, and turns each into `max_document_length` numbers, padded with 0."""

    def __init__(
        self,
        max_document_length: int,
        min_frequency: int = 0,
        vocabulary: CategoricalVocabulary | None = None,
        tokenizer_fn: Callable[[Any], Iterable[Any]] | None = None,
    ) -> None:
        self.max_document_length = max_document_length
        self.min_frequency = min_frequency
        self.vocabulary_ = vocabulary or CategoricalVocabulary()
        self._tokenizer = tokenizer_fn or tokenizer

    def fit(self, raw_documents: Iterable[Any], unused_y: Any = None) -> Self:
        """Learn the words of these documents, and then freeze the vocabulary."""
        for words in self._tokenizer(raw_documents):
            for word in words:
                self.vocabulary_.add(word)
        if self.min_frequency > 0:
            self.vocabulary_.trim(self.min_frequency)
        self.vocabulary_.freeze()
        return self

    def transform(self, raw_documents: Iterable[Any]) -> Iterator[Array]:
        """A row of numbers for each document."""
        for words in self._tokenizer(raw_documents):
            row = np.zeros(self.max_document_length, np.int64)
            for place, word in zip(range(len(row)), words, strict=False):
                row[place] = self.vocabulary_.get(word)
            yield row

    def fit_transform(self, raw_documents: Iterable[Any], unused_y: Any = None) -> Iterator[Array]:
        """`fit`, and then `transform`."""
        return self.fit(raw_documents).transform(raw_documents)

    def reverse(self, documents: Iterable[Iterable[int]]) -> Iterator[str]:
        """The words of each row of numbers, joined by spaces."""
        return (" ".join(map(self.vocabulary_.reverse, row)) for row in documents)

    def save(self, filename: Any) -> None:
        """Write the settings and the vocabulary as JSON. A `tokenizer_fn` is code, and is not saved."""
        vocabulary = self.vocabulary_
        record = {
            "max_document_length": int(self.max_document_length),
            "min_frequency": int(self.min_frequency),
            "has_own_tokenizer": self._tokenizer is not tokenizer,
            "is_frozen": vocabulary._freeze,
            "words": [[word, vocabulary._freq.get(word, 0)] for word in vocabulary._reverse_mapping],
        }
        with durable.op_errors(f"write {filename}"), durable.scratch(f"{filename}.tmp") as draft:
            with durable.new_file(draft) as file:
                file.write(json.dumps(record).encode())
            durable.rename(draft, filename)

    @classmethod
    def restore(cls, filename: Any) -> VocabularyProcessor:
        """What `save` wrote, here or in TensorFlow. No code in the file is run."""
        with durable.op_errors(f"read {filename}"):
            data = Path(filename).read_bytes()
        try:
            found = _from_record(**json.loads(data)) if data.startswith(b"{") else _Unpickler(io.BytesIO(data)).load()
            return cls(found.max_document_length, found.min_frequency, found.vocabulary_, found._tokenizer)
        except (pickle.UnpicklingError, EOFError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise DataLossError(None, None, f"{filename} is not a saved VocabularyProcessor: {error}") from None


def _lost_tokenizer(*arguments: Any) -> NoReturn:
    raise ValueError(
        "This vocabulary was saved with a function of the program's own, which a file cannot bring back. Pass the "
        "restored `vocabulary_` to a new VocabularyProcessor, along with that tokenizer_fn."
    )


def _from_record(
    max_document_length: int, min_frequency: int, has_own_tokenizer: bool, is_frozen: bool, words: list[Any]
) -> VocabularyProcessor:
    vocabulary = CategoricalVocabulary(words[0][0])
    for word, count in words[1:]:
        vocabulary.add(word, count)
    vocabulary.freeze(is_frozen)
    split: Any = _lost_tokenizer if has_own_tokenizer else tokenizer
    return VocabularyProcessor(max_document_length, min_frequency, vocabulary, split)


class _Unpickler(pickle.Unpickler):
    """Reads TensorFlow's pickle without importing anything: other names than these stand for a function that raises."""

    def find_class(self, module: str, name: str) -> Any:
        ours = (CategoricalVocabulary, VocabularyProcessor, tokenizer) if module.startswith("tensorflow") else ()
        return next((item for item in (*ours, defaultdict, int) if item.__name__ == name), _lost_tokenizer)


declare_names(__name__)
