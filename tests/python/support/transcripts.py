"""Comparing what an example prints with what it printed on TensorFlow."""

import re

import pytest

_DECIMAL = re.compile(r" *-?\d+\.\d+ *")  # NumPy pads a number to the width of its neighbours


def assert_same_lines(found, expected):
    """The text agrees exactly, and decimal numbers as far as float32 and six printed places allow."""
    assert [_DECIMAL.sub("#", line) for line in found] == [_DECIMAL.sub("#", line) for line in expected]
    assert decimals(found) == pytest.approx(decimals(expected), rel=1e-5, abs=2e-6)


def decimals(lines):
    return [float(number) for line in lines for number in _DECIMAL.findall(line)]
