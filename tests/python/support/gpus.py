"""Giving tests a GPU, real or emulated, and moving runs onto it that did not ask for one."""

import contextlib
import os
import sys
from unittest import mock

import pytest

import emulated_gpu
import rtensor as tf
from rtensor._engine.backend import cuda
from rtensor._engine.core.device import DeviceSpec
from rtensor._engine.runtime.placement import Placer
from support.platforms import IS_WINDOWS

#: Without its cache.
SURVEY = cuda.survey.__wrapped__
_emulated_survey = []


@contextlib.contextmanager
def provided(kind):
    """The first GPU. A real one must be there."""
    if kind == "real":
        gpus, reason = cuda.survey()
        if not gpus:
            pytest.exit(f"There is no GPU. {reason}", returncode=1)
        yield gpus[0]
        return
    if IS_WINDOWS:
        pytest.skip("Windows has no mprotect or global symbols, which the emulated GPU needs")
    with pytest.MonkeyPatch.context() as patch:
        for name in emulated_gpu.NAMES:
            patch.setitem(sys.modules, name, emulated_gpu)
        if not _emulated_survey:
            _emulated_survey.append(SURVEY())
        patch.setattr(cuda, "survey", lambda: _emulated_survey[0])
        yield _emulated_survey[0].gpus[0]


@contextlib.contextmanager
def in_place_of_tier_one():
    """While RTENSOR_JIT is `always`, each run goes as if one of its ops had asked for the GPU."""
    with tf.Graph().as_default(), tf.device("/gpu:0"):
        asking = tf.no_op()
    place = Placer.place

    def on_gpu(placer, ops, store=None):
        if os.environ.get("RTENSOR_JIT") != "always" or not placer._survey[0]:
            return place(placer, ops, store)
        placer._first_asked = placer._find(DeviceSpec.from_string(asking.device))
        placer._logged.add(asking)
        return place(placer, [asking, *ops], store)

    with mock.patch.object(Placer, "place", on_gpu):
        yield
