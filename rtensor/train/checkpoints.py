"""Finding and reading checkpoints."""

__all__: list[str] = []
