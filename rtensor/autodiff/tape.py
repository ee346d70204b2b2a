"""Gradients of eager code."""

__all__: list[str] = []
