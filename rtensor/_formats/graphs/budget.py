"""What one import may take beyond what its file spells out, so that a small file cannot fill the memory."""

#: The outputs of all ops, beyond the first few of each.
MOST_EXTRA_OUTPUTS = 2_000_000
_USUAL_OUTPUTS = 8

#: A constant that repeats its last value is written out up to this many elements, and up to this many bytes in all.
_MOST_REPEATED, _MOST_REPEATED_BYTES = 1 << 20, 256 << 20
_FEW = 64


class Budget:
    def __init__(self) -> None:
        self._outputs, self._bytes = MOST_EXTRA_OUTPUTS, _MOST_REPEATED_BYTES

    def take_outputs(self, count: int) -> None:
        self._outputs -= max(count - _USUAL_OUTPUTS, 0)
        if self._outputs < 0:
            raise ValueError(f"The outputs of the graph's ops come to more than the limit of {MOST_EXTRA_OUTPUTS:,}.")

    def affords_repeating(self, count: int, item_size: int) -> bool:
        """Whether to write out a constant of this many elements now. If not, the run that needs it does."""
        if count > _FEW and (count > _MOST_REPEATED or count * item_size > self._bytes):
            return False
        self._bytes -= count * item_size
        return True
