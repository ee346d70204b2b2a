"""Diagonals, bands and norms."""

__all__: list[str] = []
