"""Tier 1: from a group of nodes to machine code, through LLVM. Nothing here is imported until a plan is hot."""
