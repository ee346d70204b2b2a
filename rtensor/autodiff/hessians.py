"""Second derivatives."""

__all__: list[str] = []
