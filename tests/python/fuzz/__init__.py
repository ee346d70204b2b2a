"""Feeding damaged files to each reader. `python -m fuzz` does it under atheris, and `test_fuzz.py` without."""
