"""Convolutions of stride 1 by Winograd's method: 2.25 times fewer multiplications for 3 x 3, and 2.8 for 5 x 5.

The result is cut into tiles of 2 x 2 pixels. The patch under a tile and the filters are each transformed into values at
a few points, the channels are multiplied point by point, and the products are transformed back. A task takes a block
of tiles through all three steps while it is in cache.

Larger tiles would save more, but would mix pixels from outside a window into its result. Infinities may still cancel,
so the code declines if a result is not finite.
"""
