"""For tests of what only POSIX systems have."""

import sys

import pytest

IS_WINDOWS = sys.platform == "win32"


def needs(feature):
    return pytest.mark.skipif(IS_WINDOWS, reason=f"Windows has no {feature}")
