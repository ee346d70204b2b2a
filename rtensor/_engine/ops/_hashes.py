"""MurmurHash64A (Appleby, 2008) and SipHash-2-4 (Aumasson and Bernstein, 2012), for buckets of strings."""

_WORD = 2**64 - 1


def _words(data: bytes) -> tuple[list[int], int]:
    """The whole words, and the bytes after them as one more."""
    end = len(data) & ~7
    whole = [int.from_bytes(data[start : start + 8], "little") for start in range(0, end, 8)]
    return whole, int.from_bytes(data[end:], "little")


def murmur(data: bytes, seed: int = 0xDECAFCAFFE) -> int:
    """The default seed is TensorFlow's."""

    def times(x: int) -> int:
        return x * 0xC6A4A7935BD1E995 & _WORD

    def mixed(x: int) -> int:
        return x ^ x >> 47

    (words, tail), state = _words(data), seed ^ times(len(data))
    for word in words:
        state = times(state ^ times(mixed(times(word))))
    return mixed(times(mixed(times(state ^ tail) if len(data) % 8 else state)))


def _rotated(x: int, bits: int) -> int:
    return (x << bits | x >> 64 - bits) & _WORD


def _rounds(count: int, a: int, b: int, c: int, d: int) -> tuple[int, int, int, int]:
    for left, right in ((13, 16), (17, 21)) * count:  # each is half a round
        a, c = (a + b) & _WORD, (c + d) & _WORD
        a, b, c, d = c, _rotated(b, left) ^ a, _rotated(a, 32), _rotated(d, right) ^ c
    return a, b, c, d


def siphash(data: bytes, *key: int) -> int:
    (words, tail), (constants, _) = _words(data), _words(b"somepseudorandomlygeneratedbytes"[::-1])
    a, b, c, d = (constant ^ part & _WORD for constant, part in zip(constants[::-1], key * 2, strict=True))
    for word in [*words, tail | (len(data) & 0xFF) << 56]:
        a, b, c, d = _rounds(2, a, b, c, d ^ word)
        a ^= word
    a, b, c, d = _rounds(4, a, b, c ^ 0xFF, d)
    return a ^ b ^ c ^ d
