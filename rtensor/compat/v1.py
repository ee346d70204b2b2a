"""`tf.compat.v1`: the top-level namespace, under the name that TensorFlow 2 gives it."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor import __git_version__ as __git_version__, __version__ as __version__
    from rtensor import *  # noqa: F403

declare_names(__name__)
