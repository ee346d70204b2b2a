"""FarmHash's Fingerprint64 (Pike, 2014), by which TensorFlow puts strings into buckets."""

import struct

_K0, _K1, _K2 = 0xC3A5C85C97CB3127, 0xB492B66FBE98F273, 0x9AE16A3B2F90404F
_WORD = 2**64 - 1

# Sums and products are cut to 64 bits only where their upper bits could reach the lower ones.


def _rotated(x: int, bits: int) -> int:
    x &= _WORD
    return (x >> bits | x << 64 - bits) & _WORD


def _mixed(x: int) -> int:
    x &= _WORD
    return x ^ x >> 47


def _pair(u: int, v: int, factor: int) -> int:
    return _mixed((v ^ _mixed((u ^ v) * factor)) * factor) * factor & _WORD


def _words(data: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(data) // 8}Q", data)


def _short(data: bytes, factor: int) -> int:
    size = len(data)
    if size >= 8:
        a, b = _words(data[:8] + data[-8:])
        a += _K2
        return _pair(_rotated(b, 37) * factor + a, (_rotated(a, 25) + b) * factor, factor)
    if size >= 4:
        a, b = struct.unpack("<2I", data[:4] + data[-4:])
        return _pair(size + (a << 3), b, factor)
    if size:
        return _mixed((data[0] + (data[size // 2] << 8)) * _K2 ^ (size + (data[-1] << 2)) * _K0) * _K2 & _WORD
    return _K2


def _middling(data: bytes, factor: int) -> int:
    a, b, d, c = _words(data[:16] + data[-16:])
    a, c = a * (_K1 if len(data) <= 32 else _K2), c * factor
    y = _rotated(a + b, 43) + _rotated(c, 30) + d * _K2
    z = _pair(y, a + _rotated(b + _K2, 18) + c, factor)
    if len(data) <= 32:
        return z
    e, f, g, h = _words(data[16:32] + data[-32:-16])
    e, g, h = e * factor, (y + g) * factor, (z + h) * factor
    return _pair(_rotated(e + f, 43) + _rotated(g, 30) + h, e + _rotated(f + a, 18) + g, factor)


def _weak(words: tuple[int, ...], a: int, b: int) -> tuple[int, int]:
    w, x, y, z = words
    a += w
    return (a + x + y + z) & _WORD, (_rotated(b + a + z, 21) + _rotated(a + x + y, 44) + a) & _WORD


def _long(data: bytes) -> int:
    y = 81 * _K1 + 113
    x, z = 81 * _K2 + _words(data[:8])[0], _mixed(y * _K2 + 113) * _K2
    v = w = (0, 0)
    whole, rest = divmod(len(data) - 1, 64)
    factor, weight = _K1, 1
    for number in range(whole + 1):
        block = _words(data[64 * number : 64 * number + 64] if number < whole else data[-64:])
        if number == whole:
            factor, weight = _K1 + ((z & 0xFF) << 1), 9
            v = (v[0] + w[0] + rest, v[1])
            w = (w[0] + rest + v[0], w[1])
        x = _rotated(x + y + v[0] + block[1], 37) * factor ^ w[1] * weight
        y = _rotated(y + v[1] + block[6], 42) * factor + v[0] * weight + block[5]
        z = _rotated(z + w[0], 33) * factor
        v, w = _weak(block[:4], v[1] * factor, x + w[0]), _weak(block[4:], z + w[1], y + block[2])
        x, z = z, x
    return _pair(_pair(v[0], w[0], factor) + _mixed(y) * _K0 + z, _pair(v[1], w[1], factor) + x, factor)


def fingerprint(data: bytes) -> int:
    if len(data) > 64:
        return _long(data)
    return (_short if len(data) <= 16 else _middling)(data, _K2 + 2 * len(data))


def joined(first: int, second: int) -> int:
    """One fingerprint of two: TensorFlow's FingerprintCat64."""
    factor = 0xC6A4A7935BD1E995
    result = (first ^ factor ^ _mixed(second * factor) * factor) * factor
    return _mixed(_mixed(result) * factor)
