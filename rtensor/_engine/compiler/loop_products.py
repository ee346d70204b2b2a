"""Passes on the products that the gradient of a recurrent layer makes in each turn."""

from __future__ import annotations

from collections import Counter
from itertools import chain
from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.opdef import REGISTRY, OpDef
from rtensor._engine.passes.builder import Builder
from rtensor._engine.passes.graph import Node, PlanGraph, Value
from rtensor._engine.passes.views import has_elements, known_array, known_dims

_MOST_DEPTH, _FEWEST_COLUMNS = 512, 12


def _add_product(xp: Any, a: Any, b: Any, total: Any, transpose_a: bool, transpose_b: bool) -> Any:
    return total + (a.T if transpose_a else a) @ (b.T if transpose_b else b)


ADD_PRODUCT = OpDef(
    "AddProduct", ("a", "b", "total"), lambda a, b, total, **flips: total.dims, _add_product, allocates=True,
    multiplications=lambda a, b, total, result: REGISTRY["MatMul"].multiplications(a, b, result),  # type: ignore[misc]
)  # fmt: skip


def _count_uses(graph: PlanGraph) -> Counter[Value]:
    return Counter(chain(graph.exits(), *(node.inputs for node in graph.nodes)))


def _lone_product(value: Value, uses: Counter[Value]) -> Node | None:
    """The compiled product that makes this value for just one reader."""
    node = value.node
    is_product = node and node.type == "MatMul" and has_elements(node) and value.dtype in dtypes.COMPILED_FLOAT
    return node if is_product and uses[value] == 1 else None


def narrow_products(graph: PlanGraph) -> None:
    """Leave out the first and last columns of a product if they are split off and never read.

    A cell multiplies its input and its state side by side, and mostly only the state needs a gradient.
    """
    if not any(node.type == "SplitV" for node in graph.nodes):
        return
    uses = _count_uses(graph)

    def narrow(split: Node) -> list[Value] | None:
        if split.type != "SplitV" or not (split.is_checked and (product := _lone_product(split.inputs[0], uses))):
            return None
        read = [place for place, part in enumerate(split.outputs) if uses[part]]
        widths = [known_dims(part)[1] for part in split.outputs]
        if known_array(split.inputs[2]) % 2 == 0 or not read or sum(widths[read[0] : read[-1] + 1]) in (0, sum(widths)):
            return None
        add, (a, b), first, last = Builder(graph, product), product.inputs, read[0], read[-1] + 1
        order = -1 if product.settings["transpose_b"] else 1
        columns = add("Slice", b, [0, sum(widths[:first])][::order], [-1, sum(widths[first:last])][::order])
        narrowed, parts = add("MatMul", a, columns, **product.settings), list(split.outputs)
        for place in read:
            parts[place] = add("Slice", narrowed, [0, sum(widths[first:place])], [-1, widths[place]])
        return parts

    graph.rewrite(narrow)


def accumulate_products(graph: PlanGraph) -> None:
    """Add products to a loop's state as they are made, which saves two passes over a weight's gradient in each turn."""
    for loop in graph.nodes:
        if loop.is_loop:
            _accumulate_in(loop.bodies[0], set(loop.bodies[0].feeds[: loop.settings["carried"]]))


def _is_shallow_and_wide(product: Node) -> bool:
    """Beside a deeper one the addition is nothing, and a narrow one needs taller tiles."""
    depth = known_dims(product.inputs[0])[0 if product.settings["transpose_a"] else 1]
    return depth <= _MOST_DEPTH and known_dims(product.outputs[0])[1] >= _FEWEST_COLUMNS


def _accumulate_in(body: PlanGraph, state: set[Value]) -> None:
    uses = _count_uses(body)

    def accumulate(node: Node) -> list[Value] | None:
        if node.type != "AddN" or not node.is_checked or state.isdisjoint(node.inputs):
            return None
        makers = {term: _lone_product(term, uses) for term in node.inputs}
        products = {term: maker for term, maker in makers.items() if maker and _is_shallow_and_wide(maker)}
        if not products:
            return None
        add, others = Builder(body, node), [term for term in node.inputs if term not in products]
        total = add("AddN", *others) if len(others) > 1 else others[0]
        for product in products.values():
            total = Builder(body, product)(ADD_PRODUCT, *product.inputs, total, **product.settings)
        return [total]

    body.rewrite(accumulate)
