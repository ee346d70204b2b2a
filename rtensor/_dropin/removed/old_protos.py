"""Modules that `protoc` generated before 3.19, whose way of making descriptors protobuf has since removed.

Such a module also holds its whole schema as one string, from which today's builder makes the same classes.
"""

from __future__ import annotations

import ast
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType


def _makes_file_descriptor(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign([ast.Name("DESCRIPTOR")], ast.Call(ast.Attribute(attr="FileDescriptor"))):
            return True
    return False


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        from google.protobuf import descriptor_pool
        from google.protobuf.internal import builder

        statements, names = ast.parse(self.get_data(self.path), self.path).body, vars(module)
        at = next((at for at, statement in enumerate(statements) if _makes_file_descriptor(statement)), None)
        if at is None:
            super().exec_module(module)
            return
        exec(compile(ast.Module(statements[:at], []), self.path, "exec"), names)  # imports the schemas that it uses
        keywords = (node for node in ast.walk(statements[at]) if isinstance(node, ast.keyword))
        schema = next(keyword.value for keyword in keywords if keyword.arg == "serialized_pb")
        serialized = eval(compile(ast.Expression(schema), self.path, "eval"), names)
        descriptor = names["DESCRIPTOR"] = descriptor_pool.Default().AddSerializedFile(serialized)
        builder.BuildMessageAndEnumDescriptors(descriptor, names)
        builder.BuildTopDescriptorsAndMessages(descriptor, module.__name__, names)


class OldProtos:
    """Finds the `*_pb2` modules of the old form."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not name.endswith("_pb2") or name.startswith(("google.protobuf.", "tensorflow.")):
            return None
        spec = PathFinder.find_spec(name, path, target)
        if not (spec and spec.origin and isinstance(spec.loader, SourceFileLoader)):
            return None
        if b"_descriptor.FileDescriptor(" not in spec.loader.get_data(spec.origin):
            return None
        spec.loader = _Loader(name, spec.origin)
        return spec
