"""Matrix decompositions."""

__all__: list[str] = []
