"""A seeded slice of what `python -m fuzz` does: each reader must read, or clearly refuse, damaged files."""

import random

import pytest

from fuzz.readers import READERS, attempt

FILES = 40


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_file_gives_a_result_or_a_clear_error(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reader, draws = READERS[name], random.Random(name)
    seeds, outcomes = reader.seeds(), set()
    assert attempt(name, seeds[0])
    for _ in range(FILES):
        data = draws.choice(seeds)
        for _ in range(draws.randint(1, 4)):
            data = reader.mutate(data, draws)
        outcomes.add(attempt(name, data))
    assert False in outcomes, "The mutations damage nothing."
