"""Devices: where arrays live and which module computes on them."""
