"""The one pool of threads, which share out the tasks of a stage without Python.

Each thread starts on a range of tasks of its own, so that it meets the same data step after step, and then takes
what the others have not reached. The caller works too, and waits only for threads that did start. So a thread that
has lost its core to another process, or that a fork left behind, holds nobody up.
"""

from __future__ import annotations

import ctypes
import functools
import os
import threading
from collections.abc import Callable
from typing import Any

from rtensor._engine.compiler.cpu import machine
from rtensor._engine.compiler.ir import Cell, Function, Index, Pointer, Register
from rtensor._engine.core import dtypes
from rtensor._engine.core.locks import released_at_fork

MOST_THREADS = 256

# The pool is a table of 64-bit words: a header, then a slot for each thread, each on cache lines of its own.
_SLOT = 32
_IS_BUSY, _STAGE, _FRAME, _THREADS, _ACQUIRE, _RELEASE = range(6)
_STATE, _LOCK, _NEXT_TASK, _LAST_TASK = 0, 1, 16, 17
_IDLE, _ASLEEP, _CALLED, _WORKING, _AWAITED = range(5)
#: How often a thread polls for work before it sleeps: about a fifth of a millisecond, which bridges two steps.
_SPINS = 4000

RunTask = Callable[[Register, Register, Register], None]


def _atomic(instruction: str, word: Pointer, *operands: Index) -> Register:
    values = ", ".join(str(word.code.index(x)) for x in operands)
    return word.code.effect(f"atomicrmw {instruction} ptr {word.name}, {values} seq_cst", dtypes.int64)


def _change(word: Pointer, old: int, new: int) -> Register:
    """Whether the word held `old`, and so now holds `new`."""
    pair = word.code.effect(f"cmpxchg ptr {word.name}, i64 {old:d}, i64 {new:d} seq_cst seq_cst", dtypes.int64)
    return word.code.effect(f"extractvalue {{i64, i1}} {pair.name}, 1", dtypes.bool)


def _pause(code: Function) -> None:
    """Idle for some tens of cycles. Arm's `yield` takes none on most cores, so a barrier stands in for it."""
    if machine.IS_X86:
        code.declare("void @llvm.x86.sse2.pause()")
        code.write("call void @llvm.x86.sse2.pause()")
    elif machine.IS_ARM:
        code.declare("void @llvm.aarch64.isb(i32)")
        code.write("call void @llvm.aarch64.isb(i32 15)")


class _Slot:
    def __init__(self, pool: Pointer, thread: Index) -> None:
        self._pool, self._code = pool, pool.code
        self.words = pool + (self._code.index(thread) + 1) * _SLOT

    def wait_while(self, state: int, sleeping: int) -> None:
        """Spin, and then sleep on this thread's lock under the state `sleeping`, until the state is another."""
        code, word = self._code, self.words + _STATE
        spins = Cell(code.index(0))
        with code.repeat() as leave_if:
            leave_if(code.effect(f"load atomic i64, ptr {word.name} seq_cst, align 8", dtypes.int64) != state)
            _pause(code)
            spins.value += 1
            with code.when(spins.value > _SPINS):
                spins.value = code.index(0)
                with code.when(_change(word, state, sleeping)):
                    self._use_lock(_ACQUIRE, sleeping, "i32 1")

    def enter(self, state: int, sleeping: int) -> None:
        """Set the state, and wake whoever slept under the old one."""
        with self._code.when(_atomic("xchg", self.words + _STATE, state) == sleeping):
            self._use_lock(_RELEASE, sleeping)

    def _use_lock(self, action: int, sleeping: int, *more: str) -> None:
        """The thread itself sleeps on its first lock, and the caller who awaits it on the second."""
        lock, function = self.words[_LOCK + (sleeping == _AWAITED)], Pointer.at(self._pool[action], dtypes.int8)
        self._code.write(f"call void {function.name}({', '.join([str(lock), *more])})")


def _take_tasks(pool: Pointer, thread: Index, run_task: RunTask) -> None:
    code, threads = pool.code, pool[_THREADS]
    with code.count(0, threads) as turn:
        owner = turn + thread
        words = _Slot(pool, (owner < threads).select(owner, owner - threads)).words
        with code.repeat() as leave_if:
            task = _atomic("add", words + _NEXT_TASK, 1)
            leave_if(task >= words[_LAST_TASK])
            run_task(pool[_STAGE], pool[_FRAME], task)


def write_sharing(
    pool: Pointer, threads: Register, stage: Register, frame: Register, tasks: Register, run_task: RunTask
) -> Register:
    """Write the caller's side. The result says whether the stage was run: the pool may be serving another caller."""
    code = pool.code
    is_ours = _change(pool + _IS_BUSY, False, True)
    with code.when(is_ours):
        pool[_STAGE], pool[_FRAME], pool[_THREADS] = stage, frame, threads
        with code.count(0, threads) as thread:
            words = _Slot(pool, thread).words
            words[_NEXT_TASK], words[_LAST_TASK] = ((tasks * share).quotient(threads) for share in (thread, thread + 1))
        with code.count(1, threads) as thread:
            _Slot(pool, thread).enter(_CALLED, _ASLEEP)
        _take_tasks(pool, 0, run_task)
        with code.count(1, threads) as thread:
            slot = _Slot(pool, thread)
            with code.when(~_change(slot.words + _STATE, _CALLED, _IDLE)):
                slot.wait_while(_WORKING, _AWAITED)
        _atomic("xchg", pool + _IS_BUSY, False)
    return is_ours


def _write_worker(run_task: RunTask) -> str:
    """The function of a thread. Its argument is the pool's address, which is aligned, plus its own number."""
    code = Function("void", "i64 %argument")
    argument = Register(code, "%argument", dtypes.int64)
    thread = argument & (MOST_THREADS - 1)
    pool = Pointer.at(argument - thread, dtypes.int64)
    slot = _Slot(pool, thread)
    with code.repeat():
        slot.wait_while(_IDLE, _ASLEEP)
        with code.when(_change(slot.words + _STATE, _CALLED, _WORKING)):
            _take_tasks(pool, thread, run_task)
            slot.enter(_IDLE, _AWAITED)
    return code.text()


def _python_api(name: str, *arguments: Any) -> Any:
    """CPython's own threads and locks work on every system, and without the interpreter's lock."""
    return ctypes.PYFUNCTYPE(ctypes.c_void_p, *[ctypes.c_void_p] * len(arguments))((name, ctypes.pythonapi))(*arguments)


def address_in_python(name: str) -> int:
    return ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value or 0


class Pool:
    _threads: int
    _process: int

    def __init__(self, run_task: RunTask) -> None:
        self.worker_code = functools.cache(lambda: machine.load(_write_worker(run_task)))
        size = _SLOT * (MOST_THREADS + 1)
        memory = _python_api("PyMem_RawCalloc", size + MOST_THREADS, 8)  # never freed: the threads outlive Python
        self.address = memory + -memory % MOST_THREADS
        self._words = (ctypes.c_int64 * size).from_address(self.address)
        self._lock = released_at_fork(threading.RLock())  # a signal handler may enter again
        self._start_afresh()

    def ensure(self, threads: int) -> None:
        """Have this many threads ready, the caller included. C code can fork without telling Python, so this checks."""
        if self._process == os.getpid() and self._threads >= threads:
            return
        with self._lock:
            if self._process != os.getpid():
                self._start_afresh()
            while self._threads < threads:
                thread, self._threads = self._threads, self._threads + 1  # first, so that no two get one slot
                self._start(thread)

    def _start_afresh(self) -> None:
        ctypes.memset(self._words, 0, ctypes.sizeof(self._words))
        for word, name in ((_ACQUIRE, "PyThread_acquire_lock"), (_RELEASE, "PyThread_release_lock")):
            self._words[word] = address_in_python(name)
        self._threads, self._process = 1, os.getpid()

    def _start(self, thread: int) -> None:
        for word in (_LOCK, _LOCK + 1):
            lock = self._words[_SLOT * (thread + 1) + word] = _python_api("PyThread_allocate_lock")
            _python_api("PyThread_acquire_lock", lock, 1)
        _python_api("PyThread_start_new_thread", self.worker_code().address, self.address + thread)
