"""`tf.flags`: absl's flags, with TensorFlow's two additions."""

import functools
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from absl import flags as _absl

from rtensor._engine.core.namespaces import declare_names

if TYPE_CHECKING:
    from absl.flags import *  # noqa: F403

_OLD_KEYWORDS = {"flag_name": "name", "default_value": "default", "docstring": "help"}


class _SelfParsing(_absl.FlagValues):  # type: ignore[misc]
    """A second face of absl's `FLAGS`, which parses the command line when a flag is first read."""

    def __getattr__(self, name: str) -> Any:
        if name in self and not self.is_parsed():
            self(sys.argv)
        return super().__getattr__(name)


FLAGS = object.__new__(_SelfParsing)
object.__setattr__(FLAGS, "__dict__", vars(_absl.FLAGS))


def _with_old_keywords(define: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(define)
    def renamed(*args: Any, **kwargs: Any) -> Any:
        return define(*args, **{_OLD_KEYWORDS.get(key, key): value for key, value in kwargs.items()})

    return renamed


DEFINE_string = _with_old_keywords(_absl.DEFINE_string)
DEFINE_integer = _with_old_keywords(_absl.DEFINE_integer)
DEFINE_float = _with_old_keywords(_absl.DEFINE_float)
DEFINE_boolean = DEFINE_bool = _with_old_keywords(_absl.DEFINE_boolean)

# So that `--help` lists each flag under the module that defines it, not under this one.
_absl.disclaim_key_flags()


declare_names(__name__)
