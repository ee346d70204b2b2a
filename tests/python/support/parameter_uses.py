"""Finding, from the source, the parameters that make no difference.

A parameter is used wherever its name is read, except where it is only handed on: to a function that does not use it,
to an attribute that nothing reads, or to an attr of an op that nothing reads.
"""

import ast
import functools
import inspect
from pathlib import Path

import rtensor
from rtensor._engine.core.opdef import REGISTRY
from rtensor._engine.ops.build import apply, create

_DEFINITIONS = ast.FunctionDef | ast.Lambda
_TREES = {str(path): ast.parse(path.read_bytes()) for path in Path(rtensor.__file__).parent.rglob("*.py")}
_NODES = [(path, node) for path, tree in _TREES.items() for node in ast.walk(tree)]
_PARENTS = {child: node for _, node in _NODES for child in ast.iter_child_nodes(node)}
_FUNCTIONS = {
    (path, min(x.lineno for x in [node, *getattr(node, "decorator_list", ())])): node
    for path, node in _NODES
    if isinstance(node, _DEFINITIONS)
}
#: The strings by which something may be looked up.
_KEYS = {
    x.value
    for _, x in _NODES
    if isinstance(x, ast.Constant) and isinstance(_PARENTS[x], ast.Subscript | ast.Call | ast.Compare | ast.Tuple)
}
_READ_ATTRIBUTES = _KEYS | {x.attr for _, x in _NODES if isinstance(x, ast.Attribute) and isinstance(x.ctx, ast.Load)}
#: What can be taken out of a `locals()`. A key may be put together, as `kernel_initializer` is.
_BY_NAME = _READ_ATTRIBUTES | {x.arg for _, x in _NODES if isinstance(x, ast.keyword)}


@functools.cache
def _read_attrs():
    REGISTRY.load_all()
    return _KEYS.union(*(definition.settings({}) for definition in REGISTRY.values()))


def _source(function):
    code = getattr(inspect.unwrap(function), "__code__", None)
    return code and _FUNCTIONS.get((code.co_filename, code.co_firstlineno))


def _parameters(node):
    return [x.arg for x in ast.walk(node.args) if isinstance(x, ast.arg) and _PARENTS[x] is node.args]


def ignored_parameters(function, owner=None):
    """The names of those that are not used. `owner` is the class through which a method is called."""
    if (node := _source(function)) is None:
        return []
    versions = [vars(base).get(function.__name__) for base in owner.__mro__] if owner else []
    if any(map(_is_hook, versions)):
        return []
    names = [
        name for name in _parameters(node) if name not in ("self", "cls") and not name.startswith(("_", "unused_"))
    ]
    return [name for name in names if not _uses(inspect.unwrap(function), owner, name)]


def ignored_fields(kind):
    """Those that nothing reads, of a named tuple that programs pass in."""
    is_input = kind.__name__.endswith(("Spec", "Args", "Feature"))
    return [name for name in getattr(kind, "_fields", ()) if is_input and name not in _BY_NAME]


def _is_hook(function):
    """Whether this is a method that is there to be overridden: it does nothing, or only raises."""
    if (node := _source(function)) is None or not isinstance(_PARENTS[node], ast.ClassDef):
        return False
    return all(isinstance(x, ast.Raise) or isinstance(getattr(x, "value", None), ast.Constant) for x in node.body)


_open = set()


@functools.cache
def _uses(function, owner, name):
    node = _source(function)
    if node is None or (node, name) in _open:
        return node is None
    _open.add((node, name))
    reads = [x for x in ast.walk(node) if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Load)]
    is_used = any(x.id == name and _matters(x, function, owner) for x in reads)
    is_used |= any(x.id == "locals" for x in reads) and not _BY_NAME.isdisjoint([name, name.rpartition("_")[2]])
    is_used |= any(x.id == "locals" and _goes_with_a_user_of(name, _PARENTS[x], function) for x in reads)
    _open.remove((node, name))
    return is_used


def _goes_with_a_user_of(name, value, function):
    """Whether `value` is an argument beside a function that uses this parameter."""
    callees = [_resolve(x, function, None)[0] for x in getattr(_PARENTS[value], "args", ()) if x is not value]
    return any(_uses(inspect.unwrap(x), None, name) for x in callees if x and _source(x))


def _matters(value, function, owner):
    """Whether anything comes of this expression."""
    parent = _PARENTS[value]
    if isinstance(parent, ast.BoolOp) or (isinstance(parent, ast.Call) and ast.unparse(parent.func) in ("bool", "int")):
        return _matters(parent, function, owner)
    if isinstance(target := _target_of(value), ast.Attribute):
        return target.attr in _READ_ATTRIBUTES
    if isinstance(target, ast.Name):
        return _uses(function, owner, target.id)
    call = _PARENTS[parent] if isinstance(parent, ast.keyword) else parent
    if not isinstance(call, ast.Call) or value is call.func:
        return True
    callee, callee_owner, skipped = _resolve(call.func, function, owner)
    keyword = getattr(parent, "arg", None)
    if callee in (apply, create) and keyword not in (None, "name"):
        return keyword in _read_attrs()
    if (node := callee and _source(callee)) is None or _is_hook(callee):
        return True
    if parent is call and not any(isinstance(x, ast.Starred) for x in call.args[: call.args.index(value)]):
        keyword = dict(enumerate(node.args.posonlyargs + node.args.args, -skipped)).get(call.args.index(value))
        keyword = keyword and keyword.arg
    return keyword not in _parameters(node) or _uses(inspect.unwrap(callee), callee_owner, keyword)


def _target_of(value):
    """What an expression is assigned to, if it is."""
    parent = _PARENTS[value]
    if isinstance(parent, ast.Tuple) and isinstance(whole := _target_of(parent), ast.Tuple):
        return whole.elts[parent.elts.index(value)] if len(whole.elts) == len(parent.elts) else None
    return parent.targets[0] if isinstance(parent, ast.Assign) and len(parent.targets) == 1 else None


def _resolve(expression, function, owner):
    """The function that is called, its class, and how many of its parameters the call leaves out."""
    root, *names = ast.unparse(expression).split(".")
    if owner and root in ("self", "super()") and len(names) == 1:
        bases = owner.__mro__
        if root == "super()":
            bases = bases[bases.index(inspect.getclosurevars(function).nonlocals["__class__"]) + 1 :]
        method = next((vars(base)[names[0]] for base in bases if names[0] in vars(base)), None)
        return method, owner, int(not isinstance(method, staticmethod))
    if root in function.__code__.co_varnames + function.__code__.co_cellvars:
        return None, None, 0
    found = functools.reduce(lambda x, name: getattr(x, name, None), names, function.__globals__.get(root))
    return (found.__init__, found, 1) if inspect.isclass(found) else (found, None, int(inspect.ismethod(found)))
