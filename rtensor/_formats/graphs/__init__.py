"""Stored graphs: writing, reading and drawing them."""
