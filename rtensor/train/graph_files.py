"""Graphs and events on disk."""

__all__: list[str] = []
