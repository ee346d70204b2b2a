"""Differentiation: one walk over the gradient rules that the op records hold."""
