"""Unit tests of graphs."""

# ruff: noqa: PT009, PT027 - this is a library on unittest, not a test
from __future__ import annotations

import contextlib
import functools
import random
import tempfile
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from absl.testing import absltest
from google.protobuf import text_format

from rtensor._engine.core import nest
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.defaults import get_default_session
from rtensor._engine.core.device import DeviceSpec
from rtensor._engine.core.errors import OpError
from rtensor._engine.core.scopes import get_default_graph, reset_default_graph
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor, TensorLike
from rtensor._engine.ops.seeds import set_random_seed
from rtensor._engine.runtime.config import ConfigProto
from rtensor._engine.runtime.session import Session
from rtensor.ragged.tensor import RaggedTensor
from rtensor.ragged.values import RaggedTensorValue

#: What TensorFlow's tests seed Python, NumPy and the graph with.
_SEED = 87654321


@functools.cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory()


def get_temp_dir() -> str:
    """A folder that is deleted when the process ends."""
    return _scratch().name


def main(argv: list[str] | None = None) -> None:
    """Run the script's tests, and exit."""
    absltest.main(argv=argv)


def _as_array(value: Any) -> Array | None:
    """`None` for a structure that is not one array: it holds mappings, or items that differ in shape."""
    try:
        array = np.asarray(value)
    except ValueError:
        return None
    has_parts = array.dtype == object and any(nest.is_nested(x) or isinstance(x, np.ndarray) for x in array.flat)
    return None if has_parts else array


def _places(value: Any) -> set[Any] | int | None:
    """The keys of a mapping, the length of a sequence, or `None` for a single value."""
    if isinstance(value, Mapping):
        return set(value)
    return len(value) if nest.is_nested(value) or np.ndim(value) else None


def _elementwise(compare: Callable[[Any, Any], Any]) -> Any:
    def check(self: TestCase, a: Any, comparison_target: Any) -> None:
        values = self._array(a)
        self.assertTrue(np.all(compare(values, comparison_target)), f"{values} against {comparison_target}")

    return check


class TestCase(absltest.TestCase):  # type: ignore[misc]
    """Each test starts with a new default graph and fixed seeds. The assertions take arrays or tensors."""

    def __init__(self, methodName: str = "runTest") -> None:
        super().__init__(methodName)
        self._sessions: dict[Any, Session] = {}

    def setUp(self) -> None:
        super().setUp()
        random.seed(_SEED)
        np.random.seed(_SEED)
        reset_default_graph()
        set_random_seed(_SEED)

    @functools.cached_property
    def _folder(self) -> str:
        return tempfile.mkdtemp(dir=get_temp_dir())

    def get_temp_dir(self) -> str:
        """A folder for this test alone."""
        return self._folder

    @contextlib.contextmanager
    def _using(self, session: Session, force_gpu: bool) -> Iterator[Session]:
        with session.graph.as_default(), session.as_default(), session.graph.device("/gpu:0" if force_gpu else ""):
            yield session

    @contextlib.contextmanager
    def session(
        self, graph: Any = None, config: Any = None, use_gpu: bool = False, force_gpu: bool = False
    ) -> Iterator[Session]:
        """A new session, which is the default in the block."""
        config = config or ConfigProto(allow_soft_placement=not force_gpu)
        with Session(graph=graph, config=config) as session, self._using(session, force_gpu):
            yield session

    def cached_session(
        self, graph: Any = None, config: Any = None, use_gpu: bool = False, force_gpu: bool = False
    ) -> contextlib.AbstractContextManager[Session]:
        """Like `session`, but every block of a test gets the same one for the same graph."""
        sessions, graph = self._sessions, graph or get_default_graph()
        if graph not in sessions:
            sessions[graph] = Session(graph=graph, config=config or ConfigProto(allow_soft_placement=not force_gpu))
            self.addCleanup(sessions[graph].close)
        return self._using(sessions[graph], force_gpu)

    def test_session(
        self, graph: Any = None, config: Any = None, use_gpu: bool = False, force_gpu: bool = False
    ) -> Any:
        """`cached_session`; or, given a graph, `session`."""
        if self._testMethodName == "test_session":
            self.skipTest("Not a test.")
        return (self.cached_session if graph is None else self.session)(graph, config, use_gpu, force_gpu)

    def evaluate(self, tensors: Any) -> Any:
        """The values of tensors, in a graph or eagerly."""
        if executing_eagerly():
            return nest.map_structure(lambda x: x if x is None else x.numpy(), tensors)
        if session := get_default_session():
            return session.run(tensors)
        with self.cached_session() as session:
            return session.run(tensors)

    def _value(self, x: Any) -> Any:
        """That of a tensor. A ragged one gives nested lists."""
        if isinstance(x, RaggedTensor | RaggedTensorValue):
            return (x if executing_eagerly() or isinstance(x, RaggedTensorValue) else self.evaluate(x)).to_list()
        return self.evaluate(x) if isinstance(x, TensorLike) else x

    def _array(self, value: Any) -> Array:
        return np.asarray(nest.map_structure(self._value, value))

    _GetNdArray = _array

    def _pairs(self, a: Any, b: Any, msg: str | None) -> Iterator[tuple[Array, Array]]:
        """The arrays that lie at the same place in two structures, which must agree in their keys and shapes."""

        def walk(a: Any, b: Any) -> Iterator[tuple[Array, Array]]:
            left, right = _as_array(a), _as_array(b)
            if left is not None and right is not None:
                self.assertEqual(left.shape, right.shape, f"The shapes differ. {msg or ''}")
                yield left, right
                return
            if isinstance(a, Mapping) or isinstance(b, Mapping):
                a, b = (x._asdict() if hasattr(x, "_asdict") else x for x in (a, b))
            self.assertEqual(_places(a), _places(b), f"The structures differ. {msg or ''}")
            for place in a if isinstance(a, Mapping) else range(len(a)):
                yield from walk(a[place], b[place])

        return walk(nest.map_structure(self._value, a), nest.map_structure(self._value, b))

    def assertAllEqual(self, a: Any, b: Any, msg: str | None = None) -> None:
        for pair in self._pairs(a, b, msg):
            np.testing.assert_array_equal(*pair, err_msg=msg or "")

    def assertAllClose(self, a: Any, b: Any, rtol: float = 1e-6, atol: float = 1e-6, msg: str | None = None) -> None:
        for pair in self._pairs(a, b, msg):
            np.testing.assert_allclose(*pair, rtol=rtol, atol=atol, err_msg=msg or "")

    def assertAllCloseAccordingToType(
        self,
        a: Any,
        b: Any,
        rtol: float = 1e-6,
        atol: float = 1e-6,
        float_rtol: float = 1e-6,
        float_atol: float = 1e-6,
        half_rtol: float = 1e-3,
        half_atol: float = 1e-3,
        bfloat16_rtol: float = 1e-2,
        bfloat16_atol: float = 1e-2,
        msg: str | None = None,
    ) -> None:
        """`assertAllClose`, with the widest tolerances that the dtypes of the two call for."""
        single = float_rtol, float_atol
        by_type = {"float32": single, "complex64": single, "float16": (half_rtol, half_atol)}
        by_type["bfloat16"] = bfloat16_rtol, bfloat16_atol
        for left, right in self._pairs(a, b, msg):
            widest = np.max([(rtol, atol), *(by_type.get(x.dtype.name, (0, 0)) for x in (left, right))], axis=0)
            self.assertAllClose(left, right, widest[0], widest[1], msg)

    def assertNotAllEqual(self, a: Any, b: Any, msg: str | None = None) -> None:
        with self.assertRaises(AssertionError, msg=f"The two values are equal. {msg or ''}"):
            self.assertAllEqual(a, b)

    def assertNotAllClose(self, a: Any, b: Any, **kwargs: Any) -> None:
        with self.assertRaises(AssertionError, msg="The two values are close."):
            self.assertAllClose(a, b, **kwargs)

    def assertNear(self, f1: float, f2: float, err: float, msg: str | None = None) -> None:
        self.assertAllClose(f1, f2, 0, err, msg)

    def assertArrayNear(self, farray1: Any, farray2: Any, err: float, msg: str | None = None) -> None:
        self.assertAllClose(farray1, farray2, 0, err, msg)

    def assertNDArrayNear(self, ndarray1: Any, ndarray2: Any, err: float, msg: str | None = None) -> None:
        self.assertLess(np.linalg.norm(ndarray1 - ndarray2), err, msg)

    assertAllGreater = _elementwise(np.greater)
    assertAllGreaterEqual = _elementwise(np.greater_equal)
    assertAllLess = _elementwise(np.less)
    assertAllLessEqual = _elementwise(np.less_equal)

    def assertAllInRange(
        self,
        target: Any,
        lower_bound: float,
        upper_bound: float,
        open_lower_bound: bool = False,
        open_upper_bound: bool = False,
    ) -> None:
        values = self._array(target)
        (self.assertAllGreater if open_lower_bound else self.assertAllGreaterEqual)(values, lower_bound)
        (self.assertAllLess if open_upper_bound else self.assertAllLessEqual)(values, upper_bound)

    def assertAllInSet(self, target: Any, expected_set: Any) -> None:
        self.assertEqual(set(self._array(target).flat) - set(expected_set), set())

    def assertDTypeEqual(self, target: Any, expected_dtype: Any) -> None:
        self.assertEqual(self._array(target).dtype, expected_dtype)

    def assertShapeEqual(self, np_array: Array, tf_tensor: Tensor, msg: str | None = None) -> None:
        self.assertEqual(list(np_array.shape), tf_tensor.shape.as_list(), msg)

    def assertDeviceEqual(self, device1: str, device2: str, msg: str | None = None) -> None:
        self.assertEqual(DeviceSpec.from_string(device1), DeviceSpec.from_string(device2), msg)

    def assertProtoEquals(self, expected_message_maybe_ascii: Any, message: Any, msg: str | None = None) -> None:
        """The expected message may be given in the text format."""
        expected = expected_message_maybe_ascii
        self.assertEqual(
            text_format.Merge(expected, type(message)()) if isinstance(expected, str) else expected, message, msg
        )

    def assertRaisesRegexp(self, expected_exception: Any, expected_regex: Any, *args: Any, **kwargs: Any) -> Any:
        """The name that Python 3.12 dropped."""
        return self.assertRaisesRegex(expected_exception, expected_regex, *args, **kwargs)

    def assertItemsEqual(self, first: Any, second: Any, msg: str | None = None) -> None:
        self.assertCountEqual(first, second, msg)

    def assertRaisesWithPredicateMatch(self, exception_type: Any, expected_err_re_or_predicate: Any) -> Any:
        if callable(expected_err_re_or_predicate):
            return super().assertRaisesWithPredicateMatch(exception_type, expected_err_re_or_predicate)
        return self.assertRaisesRegex(exception_type, expected_err_re_or_predicate)

    def assertRaisesOpError(self, expected_err_re_or_predicate: Any) -> Any:
        return self.assertRaisesWithPredicateMatch(OpError, expected_err_re_or_predicate)
