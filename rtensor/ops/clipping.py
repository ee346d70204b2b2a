"""Bounding values and norms."""

__all__: list[str] = []
