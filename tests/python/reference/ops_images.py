"""The ops of `tf.image`. The functions that are built of several are in `rules_images`."""

import numpy as np

from reference.harness import case, floats, fractions

BATCH = floats(1, 3, 5, 2)

CASES = [
    case("tf.stop_gradient(tf.image.hsv_to_rgb(x))", x=floats(5, 3), smooth=False),
    *(
        case(f"tf.image.resize_{method}(x, {size}{flags})", x=BATCH)
        for method in ("bilinear", "bicubic", "nearest_neighbor")
        for size, flags in (([7, 3], ""), ([5, 3], ", True"), ([2, 8], ", half_pixel_centers=True"))
    ),
    case("tf.image.resize_area(x, [2, 7]), tf.image.resize_area(x, [2, 3], True)", x=BATCH),
    case("tf.image.resize_bilinear(x, s)", x=np.uint8([[[[0], [255]], [[9], [7]]]]), s=np.int32([1, 3])),
    case("tf.image.resize_bilinear(x, [0, 2])", x=BATCH),
    case("tf.image.resize_bilinear(x, [2, 2])", x=BATCH[0]),
    case("tf.image.rgb_to_hsv(x)", x=fractions(4, 3)),
    case("tf.image.hsv_to_rgb(x)", smooth=False, x=fractions(4, 3)),
    case("tf.image.rgb_to_hsv([[0, 0, 0], [0.5, 0.5, 0.5], [1, 0, 1]])"),
    case("tf.image.adjust_hue(x, 0.4), tf.image.adjust_saturation(x, 0.6)", smooth=False, x=floats(3, 4, 3) - 1),
    case("tf.image.adjust_hue(x, -0.3), tf.image.adjust_saturation(x, 1.7)", smooth=False, x=fractions(2, 3, 3)),
    *(case("tf.image.adjust_contrast(x, 1.5)", smooth=False, x=x) for x in (BATCH, BATCH[:, :0])),
]
