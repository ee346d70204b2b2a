"""Reductions over segments of rows."""

__all__: list[str] = []
