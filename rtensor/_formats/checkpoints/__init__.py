"""Checkpoints, in both of their versions."""
