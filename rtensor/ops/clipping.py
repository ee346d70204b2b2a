"""Clipping by value and by norm."""

from rtensor.ops.activations import log_sigmoid

__all__ = ["log_sigmoid"]
