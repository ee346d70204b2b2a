"""The kernels of the ops in `handles.py`. Each checks in one stage and copies in the next, which a decline skips."""

from __future__ import annotations

from rtensor._engine.compiler import scalars
from rtensor._engine.compiler.handles import CAPACITY, HEADER, ITEMS, LENGTH, NEWEST, STAMPS, VERSION, WANTED
from rtensor._engine.compiler.ir import Pointer, Register
from rtensor._engine.compiler.kernel import DECLINED, NEXT, Kernel
from rtensor._engine.compiler.program import Program, temporary
from rtensor._engine.core import dtypes
from rtensor._engine.passes.graph import Node
from rtensor._engine.passes.views import View, Views


class _Access:
    """A kernel for a node whose first inputs are a handle and an integer."""

    def __init__(self, node: Node, views: Views) -> None:
        self.kernel = kernel = Kernel()
        words, self._node = kernel.input(views[node.inputs[0]]), node
        self._address, self.length, self.version = words[HEADER], words[LENGTH], words[VERSION]
        self.header = Pointer.at(self._address, dtypes.int64)
        self.number = scalars.cast(kernel.input(views[node.inputs[1]]).load(), dtypes.int64)
        self.is_inside = (self.number >= 0) & (self.number < self.length)
        #: That of the item which the integer picks. Only if it `is_inside` may it be touched.
        self.stamp = self.header + STAMPS + self.number

    def item_address(self, item_bytes: int) -> Register:
        return self.header[ITEMS] + self.number * self.kernel.number(item_bytes)

    def give_handle(self, length: Register, version: Register) -> None:
        words = self.kernel.output(View.of(self._node.outputs[0]))
        words[HEADER], words[LENGTH], words[VERSION] = self._address, length, version


def write_resize(program: Program, node: Node, views: Views) -> None:
    access = _Access(node, views)
    kernel, length = access.kernel, access.number
    kernel.require(length >= access.length)
    with kernel.when(length > access.header[CAPACITY]):
        access.header[WANTED], kernel.frame[NEXT] = length, DECLINED
    access.give_handle(length, access.version)
    program.add_stage([kernel])


def write_store(program: Program, node: Node, views: Views) -> None:
    access, item, address = _Access(node, views), views[node.inputs[2]].squeezed(), temporary(dtypes.int64)
    kernel, version = access.kernel, access.version + 1
    kernel.require(access.is_inside & (access.header[NEWEST] == access.version))
    with kernel.when(access.is_inside):
        kernel.require(access.stamp.load() == 0)
        access.stamp.store(version)
    access.header[NEWEST] = version
    kernel.output(address).store(access.item_address(item.size * item.dtype.size))
    access.give_handle(access.length, version)
    program.add_stage([kernel])

    row = temporary(item.dtype, *item.dims)
    nest = program.nest([row, item], work=2)
    nest.open(row, Pointer.at(nest.kernel.input(address).load(), item.dtype))
    nest.walk(lambda: nest.store(row, nest.load(item)))
    program.add_stage([nest.kernel], nest.tasks)


def write_locate(program: Program, node: Node, views: Views) -> None:
    access = _Access(node, views)
    kernel = access.kernel
    kernel.require(access.is_inside)
    with kernel.when(access.is_inside):
        stamp = access.stamp.load()
        is_written = (stamp > 0) & (stamp <= access.version)
        if not node.settings["allows_gaps"]:
            kernel.require(is_written)
        address = is_written.select(access.item_address(node.settings["item_bytes"]), 0)
        kernel.output(View.of(node.outputs[0])).store(address)
    program.add_stage([kernel])


def write_load(program: Program, node: Node, views: Views) -> None:
    item = View.of(node.outputs[0]).squeezed()
    row, nest = temporary(item.dtype, *item.dims), program.nest([item], work=2)
    kernel = nest.kernel
    address = kernel.input(views[node.inputs[0]]).load()
    nest.open(item, kernel.output(item))
    nest.open(row, Pointer.at(address, item.dtype))
    with kernel.when(address != 0):
        nest.walk(lambda: nest.store(item, nest.load(row)))
    with kernel.when(address == 0):
        nest.walk(lambda: nest.store(item, kernel.constant(0, item.dtype)))
    program.add_stage([kernel], nest.tasks)
