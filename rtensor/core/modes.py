"""Eager mode or graph mode."""

__all__: list[str] = []
