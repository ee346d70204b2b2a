"""Derivatives of a model as functions of flat vectors, sparse Hessians among them."""
