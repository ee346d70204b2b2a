"""The check for the optional packages that a cluster needs."""

from importlib.util import find_spec


def require_dask() -> None:
    """Call this before importing a module that imports Dask."""
    if not all(map(find_spec, ["distributed", "cryptography"])):
        raise ImportError("A cluster needs Dask, with TLS: pip install 'dask[array]' distributed cryptography")
