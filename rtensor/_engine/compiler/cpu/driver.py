"""The one native function that runs a program: stage after stage, each a list of kernels that tasks run in turn.

A program is an array of 64-bit words. It starts with the number of threads, the pool's address, and whether a call is
to run one stage only. A stage is: where the next one starts, the number of tasks, and for each kernel its address, the
number of its arguments and those arguments; then 0. The frame is at the start of the scratch memory.
"""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from rtensor._engine.compiler.cpu import machine
from rtensor._engine.compiler.cpu.pool import Pool, address_in_python, write_sharing
from rtensor._engine.compiler.ir import Cell, Function, Pointer, Register
from rtensor._engine.compiler.kernel import NEXT, NOWHERE, OWN
from rtensor._engine.core import dtypes

#: Places in a program, beside `DECLINED`: its first stage; and one that is no stage, and ends a run.
START, FINISHED = 3, 0
#: Where the frame has the first array that the driver is given. That is the program, and the scratch memory is next.
_ARRAYS = OWN

#: After this many tasks the driver returns at the end of a loop's turn, to be called again, so that Python can act on
#: Ctrl-C. It returns nowhere else, so the updates of variables are never left half done.
_TASKS_PER_CALL = 1024
# Places in CPython's and NumPy's objects, in words. An array's data pointer comes right after the object's header.
_ARRAY_DATA = _TUPLE_SIZE = object.__basicsize__ // 8
_TUPLE_ITEMS = tuple.__basicsize__ // 8
_METH_FASTCALL = 0x80


def _words(address: Register) -> Pointer:
    return Pointer.at(address, dtypes.int64)


def _run_task(stage: Register, frame: Register, task: Register) -> None:
    code, position = stage.code, Cell(stage.code.index(2))
    with code.repeat() as leave_if:
        kernel = _words(stage) + position.value
        leave_if(kernel[0] == 0)
        code.write(f"call void {_words(kernel[0]).name}(ptr {(kernel + 2).name}, ptr {_words(frame).name}, {task})")
        position.value += kernel[1] + 2


def _write_driver() -> str:
    code = Function("i64", "ptr %arrays, i64 %start")
    arrays = Pointer(code, "%arrays", dtypes.int64)

    def data(index: Any) -> Register:
        return _words(arrays[_TUPLE_ITEMS + index])[_ARRAY_DATA]

    program, frame = data(0), data(1)
    _words(frame)[NOWHERE] = 0
    with code.count(0, arrays[_TUPLE_SIZE]) as index:
        _words(frame)[_ARRAYS + index] = data(index)
    _words(frame)[NEXT] = Register(code, "%start", dtypes.int64)
    most_threads, pool = _words(program)[0], _words(_words(program)[1])
    done = Cell(code.index(0))
    with code.repeat() as leave_if:
        place = _words(frame)[NEXT]
        stage = program + 8 * place
        _words(frame)[NEXT], tasks = _words(stage)[0], _words(stage)[1]
        threads, left = (tasks < most_threads).select(tasks, most_threads), Cell(tasks)
        with code.when(threads > 1):
            left.value = write_sharing(pool, threads, stage, frame, tasks, _run_task).select(0, tasks)
        with code.count(0, left.value) as task:
            _run_task(stage, frame, task)
        done.value += tasks
        following = _words(frame)[NEXT]
        is_due = (following <= place) & (done.value >= _TASKS_PER_CALL)
        leave_if((following < START) | is_due | (_words(program)[2] != 0))
    code.write(f"ret {_words(frame)[NEXT]}")
    return code.text()


@functools.cache
def _code() -> machine.Code:
    return machine.load(_write_driver())


def _write_method() -> str:
    """The driver as a method in CPython's fast convention. Its object is an array of the addresses that it calls."""
    code = Function("ptr", "ptr %table, ptr %arguments, i64 %count")
    table = _words(Pointer(code, "%table", dtypes.int64)[_ARRAY_DATA])
    arguments = Pointer(code, "%arguments", dtypes.int64)
    run, from_python, to_python = (_words(table[index]).name for index in range(3))
    start = code.effect(f"call i64 {from_python}(ptr {_words(arguments[1]).name})", dtypes.int64)
    reached = code.effect(f"call i64 {run}(ptr {_words(arguments[0]).name}, {start})", dtypes.int64)
    code.write(f"ret ptr {code.effect(f'call ptr {to_python}({reached})', dtypes.int64).name}")
    return code.text()


class _MethodDef(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p), ("address", ctypes.c_void_p), ("flags", ctypes.c_int), ("doc", ctypes.c_char_p)
    )  # fmt: skip


@functools.cache
def driver(is_brief: bool) -> Callable[[tuple[Any, ...], int], int]:
    """From the arrays and a place in the program to the place reached. Unless brief, other Python threads go on.

    The brief one is a built-in function, since a call through ctypes would be a tenth of a small step.
    """
    if not is_brief:
        return ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.py_object, ctypes.c_int64)(_code().address)
    table = np.array([_code().address, *map(address_in_python, ("PyLong_AsLongLong", "PyLong_FromLongLong"))], np.int64)
    code = machine.load(_write_method())
    method = _MethodDef(b"driver", code.address, _METH_FASTCALL, None)
    prototype = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.POINTER(_MethodDef), ctypes.py_object, ctypes.py_object)
    # The function keeps what it points to, as its `__module__`. A cache would drop that if two threads filled it.
    return prototype(("PyCFunction_NewEx", ctypes.pythonapi))(method, table, (method, code))  # type: ignore[no-any-return]


POOL = Pool(_run_task)
