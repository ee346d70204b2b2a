"""The commands that look at scripts and models without running them."""
