"""`rtensor check` for a GraphDef, a MetaGraph or a SavedModel. It loads them as a program would, so the two agree."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from rtensor._cli import model_paths
from rtensor._engine.core.errors import UnimplementedError
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.operation import REASON, Operation
from rtensor._engine.passes.needs import in_order, needs
from rtensor._engine.runtime.session import Session
from rtensor._formats.graphs import saved_models
from rtensor._formats.graphs.functions import with_inner_ops
from rtensor._formats.graphs.op_types import stored_type
from rtensor._formats.protos.model_messages import MetaGraphDef, SavedModel
from rtensor.saved_model import loader
from rtensor.train import checkpoints, meta_graphs


def report(path: str) -> tuple[list[str], list[str]]:
    """A line for each kind of op that rtensor lacks: those that matter, and those that no signature needs."""
    message = model_paths.read(path)
    if isinstance(message, SavedModel):
        parts = [_saved_model(path, meta_graph) for meta_graph in message.meta_graphs]
    elif isinstance(message, MetaGraphDef):
        parts = [_meta_graph(path, message)]
    else:
        parts = [(_stand_ins(model_paths.imported(path, message)), [])]
    problems = [line for needed, _ in parts for line in _lines(path, needed)]
    caveats = [f"{line} No signature needs it." for _, spare in parts for line in _lines(path, spare)]
    return list(dict.fromkeys(problems)), list(dict.fromkeys(caveats))


def _meta_graph(path: str, meta_graph: Any) -> tuple[list[Operation], list[Operation]]:
    prefix = path.removesuffix(".meta")
    with Graph().as_default() as graph, Session() as session:
        saver = meta_graphs.import_meta_graph(meta_graph)
        try:
            if saver and prefix != path and checkpoints.checkpoint_exists(prefix):
                saver.restore(session, prefix)
        except UnimplementedError:
            if not _stand_ins(graph):
                raise
    return _stand_ins(graph), []


def _saved_model(path: str, meta_graph: Any) -> tuple[list[Operation], list[Operation]]:
    with Graph().as_default() as graph, Session() as session:
        try:
            loader.load_meta_graph(session, meta_graph, os.path.dirname(path) or os.curdir)
        except UnimplementedError:
            if not _stand_ins(graph):
                raise
            return _stand_ins(graph), []
    signatures = [each for key, each in meta_graph.signature_def.items() if key != saved_models.INIT_SIGNATURE]
    if not signatures or not _stand_ins(graph):
        return _stand_ins(graph), []
    used = {op for signature in signatures for op in _run_by(graph, signature)}
    return [op for op in _stand_ins(graph) if op in used], [op for op in _stand_ins(graph) if op not in used]


def _run_by(graph: Graph, signature: Any) -> Iterable[Operation]:
    try:
        fed, fetches = (
            [graph.as_graph_element(name) for info in infos.values() for name in saved_models.tensor_names(info)]
            for infos in (signature.inputs, signature.outputs)
        )
    except (KeyError, ValueError):  # there is no telling what it needs
        return _stand_ins(graph)
    return with_inner_ops(in_order(needs(fetches, set(fed))))


def _stand_ins(graph: Graph) -> list[Operation]:
    return [op for op in with_inner_ops(graph.get_operations()) if REASON in op._attrs]


def _lines(path: str, stand_ins: Iterable[Operation]) -> Iterator[str]:
    lacking = defaultdict(list)
    for op in stand_ins:
        lacking[stored_type(op), op._attrs[REASON]].append(op.name)
    lines = _node_lines(path) if lacking else {}
    for (op_type, reason), (first, *others) in lacking.items():
        place, more = f":{lines[first]}" if first in lines else "", f" (and {len(others)} more)" * bool(others)
        yield f"{path}{place}: {op_type} '{first}'{more} {reason}."


def _node_lines(path: str) -> dict[str, int]:
    """For a model in text form, the first line that has each name."""
    lines: dict[str, int] = {}
    for number, line in enumerate(Path(path).read_bytes().split(b"\n"), 1):
        for name in re.findall(rb"""\bname: *["']([\w./-]+)""", line):
            lines.setdefault(name.decode(), number)
    return lines
