"""Saver."""

__all__: list[str] = []
