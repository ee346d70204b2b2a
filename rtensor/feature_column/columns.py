"""The kinds of column, and the batch that they read. A column describes a feature, and belongs to no graph.

A column is a frozen dataclass with the fields of TensorFlow's, which are also its Keras config. The numbers given to
`counted_as` are those of the ops that TensorFlow makes there, on which the seeds of later layers depend.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeAlias

from rtensor._engine.core.counting import advance, uncounted
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, constants, joining, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.sparse_shapes import convert_to_tensor_or_sparse_tensor, expand_dims
from rtensor._engine.ops.sparse_tensor import SparseTensor

Features: TypeAlias = Mapping[str, Any]


class Column:
    """`name` orders the columns of a model."""

    #: Whether the feature's second axis is time.
    _is_sequence: Any = False

    @property
    def name(self) -> str:
        return str(self.key)  # type: ignore[attr-defined]

    @property
    def parse_example_spec(self) -> dict[str, Any]:
        """How `parse_example` reads the features that the column needs."""
        raise NotImplementedError

    @property
    def _scope_name(self) -> str:
        """Where the column's variables go."""
        return self.name or "input"

    def _transform(self, batch: Batch) -> Any:
        """What `batch[column]` gives."""
        raise NotImplementedError


class VectorColumn(Column):
    """It gives `_width` floats for each item, or for each step of a sequence."""

    @property
    def _width(self) -> int:
        raise NotImplementedError

    def _vectors(self, batch: Batch) -> Tensor:
        raise NotImplementedError


class CategoryColumn(Column):
    """It gives any number of ids below `num_buckets` for each item."""

    num_buckets: Any
    #: How a linear model combines the weights of an item's ids, if the column says so itself.
    _combiner: Any = None

    def _ids(self, batch: Batch) -> Any:
        return batch[self]

    def _weights(self, batch: Batch) -> SparseTensor | None:
        return None


class Batch:
    """Features by key, and what each column makes of them, which is worked out once.

    `table_of` gives the variable of an embedding column.
    """

    def __init__(self, features: Features, table_of: Callable[[Any], Any] | None = None) -> None:
        if not isinstance(features, Mapping):
            raise ValueError(f"Feature columns need a dictionary of features, not a {type(features).__name__}.")
        self.table_of: Any = table_of
        self._features = features
        self._known: dict[Any, Any] = {}

    def __getitem__(self, key: str | Column) -> Any:
        if key not in self._known:
            self._known[key] = key._transform(self) if isinstance(key, Column) else self._feature(key)
        return self._known[key]

    def _feature(self, key: str) -> Any:
        """A dense or sparse tensor. A vector becomes a column."""
        if key not in self._features:
            raise ValueError(f"Feature {key} is not in the features dictionary, which has {list(self._features)}.")
        x = convert_to_tensor_or_sparse_tensor(self._features[key])
        if x.shape.ndims == 0:
            raise ValueError(f"Feature {key} needs the batch as its first axis, but is the scalar {x!r}.")
        if isinstance(x, SparseTensor):
            return expand_dims(x, -1) if x.shape.ndims == 1 else x
        if x.shape.ndims is None:
            padding = constants.fill([arithmetic.maximum(2 - shapes.rank(x), 0)], convert(1))
            return shapes.reshape(x, joining.concat([shapes.shape(x), padding], 0))
        return shapes.expand_dims(x, -1) if x.shape.ndims == 1 else x


@contextmanager
def counted_as(count: int) -> Iterator[None]:
    with uncounted():
        yield
    advance(count)


def of_kind(column: Any, kind: type[Column], user: str) -> Any:
    if not isinstance(column, kind):
        advice = " Wrap it in an embedding_column or an indicator_column." if isinstance(column, CategoryColumn) else ""
        raise ValueError(f"{user} cannot take {column!r}.{advice}")
    return column


def ordered(columns: Any, kind: type[Column], user: str, sequences: bool = False) -> list[Any]:
    """The columns of one model, in order of name."""
    listed = [of_kind(column, kind, user) for column in ([columns] if isinstance(columns, Column) else columns)]
    if not listed or len({column.name for column in listed}) < len(listed):
        raise ValueError(f"{user} needs columns with distinct names, but got {[column.name for column in listed]}.")
    if wrong := [column.name for column in listed if column._is_sequence != sequences]:
        problem = "are not sequence columns" if sequences else "are sequence columns, which need SequenceFeatures"
        raise ValueError(f"{user} cannot take {wrong}: they {problem}.")
    return sorted(listed, key=lambda column: column.name)
