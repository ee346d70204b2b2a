"""The names of `tf` that only programs' plumbing uses."""

from rtensor.logging import get_logger

__all__ = ["get_logger"]
