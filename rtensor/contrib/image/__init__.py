"""`tf.contrib.image`: turning, shifting and warping images."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.contrib.image._projective import (
        angles_to_projective_transforms as angles_to_projective_transforms, compose_transforms as compose_transforms,
        flat_transforms_to_matrices as flat_transforms_to_matrices,
        matrices_to_flat_transforms as matrices_to_flat_transforms, rotate as rotate, transform as transform,
        translate as translate, translations_to_projective_transforms as translations_to_projective_transforms,
    )
    from rtensor.contrib.image._warps import (
        dense_image_warp as dense_image_warp, interpolate_spline as interpolate_spline,
        sparse_image_warp as sparse_image_warp,
    )

declare_names(__name__)
