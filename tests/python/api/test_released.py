"""Nothing that was released is removed, or changed so that a call breaks. New names pass; `make api` lists them."""

import sys

import pytest

import released
from support.rscript import launch, printed


def test_all_that_was_released_still_works(tmp_path):
    """In a process of its own, because reaching `tf.compat.v2` turns eager mode on."""
    printed(launch([sys.executable, released.__file__], tmp_path))


@pytest.mark.parametrize(
    ("old", "new", "is_break"),
    [
        pytest.param("tf.f(x, name=None)", "tf.f(x, name=None, axis=0)", False, id="a new option"),
        pytest.param("tf.f(x, y)", "tf.f(x, y=1)", False, id="a new default"),
        pytest.param("tf.f(x, **)", "tf.f(x, y=1, **)", False, id="a keyword gets a name"),
        pytest.param("tf.f(*, a=1, b=2)", "tf.f(*, b=2, a=1)", False, id="keywords change places"),
        pytest.param("tf: f", "tf.f(x)\ntf: g", False, id="a new name"),
        pytest.param("tf: f g", "tf: f", True, id="a name goes"),
        pytest.param("tf.f(x)", "tf: f", True, id="no longer a function"),
        pytest.param("tf.f(x)", "tf.f(y)", True, id="renamed"),
        pytest.param("tf.f(x)", "tf.f(x, y)", True, id="a new requirement"),
        pytest.param("tf.f(x=1)", "tf.f(x)", True, id="a default goes"),
        pytest.param("tf.f(x=(1,1))", "tf.f(x=(1,2))", True, id="another default"),
        pytest.param("tf.f(x, name=None)", "tf.f(x, axis=0, name=None)", True, id="an option in between"),
        pytest.param("tf.f(x, y=1)", "tf.f(x, *, y=1)", True, id="must now be named"),
        pytest.param("tf.f(x, **)", "tf.f(x)", True, id="no more keywords"),
    ],
)
def test_what_counts_as_a_break(old, new, is_break):
    assert any(released.breaks(released.parse(old), released.parse(new))) == is_break
