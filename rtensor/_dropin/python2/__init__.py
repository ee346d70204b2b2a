"""Running programs that were written for Python 2."""
