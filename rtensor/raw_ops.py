"""`tf.raw_ops`: a function for each op type, which takes the op's inputs and attrs by keyword."""

from typing import TYPE_CHECKING
from typing import Any as _Any

from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.ops import raw as _raw

if TYPE_CHECKING:

    def __getattr__(name: str) -> _Any: ...


declare_names(__name__, _raw.by_type)
