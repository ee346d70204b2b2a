"""`tf.compat.v2.debugging`: `tf.debugging` as TensorFlow 2 spells it."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor import debugging as _debugging
    from rtensor._engine.core.respelling import respelled as _respelled
    from rtensor.debugging import (
        Assert as Assert, assert_integer as assert_integer, assert_proper_iterable as assert_proper_iterable,
        assert_same_float_dtype as assert_same_float_dtype, assert_type as assert_type,
        check_numerics as check_numerics, is_numeric_tensor as is_numeric_tensor,
    )

    assert_all_finite = _respelled(_debugging.assert_all_finite, "x message name")
    assert_equal = _respelled(_debugging.assert_equal, "x y message summarize name")
    assert_greater = _respelled(_debugging.assert_greater, "x y message summarize name")
    assert_greater_equal = _respelled(_debugging.assert_greater_equal, "x y message summarize name")
    assert_less = _respelled(_debugging.assert_less, "x y message summarize name")
    assert_less_equal = _respelled(_debugging.assert_less_equal, "x y message summarize name")
    assert_near = _respelled(_debugging.assert_near, "x y rtol atol message summarize name")
    assert_negative = _respelled(_debugging.assert_negative, "x message summarize name")
    assert_non_negative = _respelled(_debugging.assert_non_negative, "x message summarize name")
    assert_non_positive = _respelled(_debugging.assert_non_positive, "x message summarize name")
    assert_none_equal = _respelled(_debugging.assert_none_equal, "x y summarize message name")
    assert_positive = _respelled(_debugging.assert_positive, "x message summarize name")
    assert_rank = _respelled(_debugging.assert_rank, "x rank message name")
    assert_rank_at_least = _respelled(_debugging.assert_rank_at_least, "x rank message name")
    assert_rank_in = _respelled(_debugging.assert_rank_in, "x ranks message name")
    assert_scalar = _respelled(_debugging.assert_scalar, "tensor message name")

declare_names(__name__)
