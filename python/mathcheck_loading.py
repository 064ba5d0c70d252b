"""Turns `--py` into a function, and the lines that a reproducer needs to do the same."""

from __future__ import annotations

import ast
import builtins
import importlib.util
import inspect
import keyword
import linecache
import os
import sys
import traceback
from importlib import import_module
from types import ModuleType
from typing import Any, Callable

ALIASES = {"np": "numpy", "cp": "cupy", "jnp": "jax.numpy", "F": "torch.nn.functional"}


class Refusal(Exception):
    """An error that needs no traceback: its kind (`usage` or `cannot_run`) and its message."""


class AfterImport:
    """Calls `action` on the module `name` once it is imported, before the code that imports it goes on."""

    def __init__(self, name: str, action: Callable[[ModuleType], None]) -> None:
        self.name, self.action = name, action
        if name in sys.modules:
            action(sys.modules[name])
        else:
            sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != self.name:
            return None
        others = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec: Any = next(filter(None, others), None)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_act(module: ModuleType) -> None:
                execute(module)
                self.action(module)

            spec.loader.exec_module = execute_and_act
        return spec


def load_function(path: str, name: str) -> tuple[Callable[..., Any], list[str]]:
    """The function, and the lines that bring it into a reproducer."""
    stem = os.path.splitext(os.path.basename(path))[0]
    sys.path.insert(0, os.path.dirname(os.path.abspath(path)))
    spec: Any = importlib.util.spec_from_file_location(stem, os.path.abspath(path))
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(stem, module)
    spec.loader.exec_module(module)
    if not callable(getattr(module, name, None)):
        raise Refusal("usage", f"{path} defines no function {name}")
    lines = ["import runpy, sys", f"sys.path.insert(0, {os.path.dirname(path) or '.'!r})"]
    return getattr(module, name), [*lines, f"{name} = runpy.run_path({path!r})[{name!r}]"]


def takes_keywords(function: Callable[..., Any], names: list[str]) -> bool:
    """Whether `function` has a parameter of each name."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # Some built-in functions have no signature.
        return False
    return set(names) <= {it.name for it in parameters if it.kind in (it.POSITIONAL_OR_KEYWORD, it.KEYWORD_ONLY)}


def import_submodules(node: ast.AST, scope: dict[str, Any], imports: list[str]) -> Any:
    """Imports the modules along a dotted name, such as `scipy.special.erf`, and gives its value."""
    if not isinstance(node, ast.Attribute):
        return scope.get(node.id) if isinstance(node, ast.Name) else None
    parent = import_submodules(node.value, scope, imports)
    if not isinstance(parent, ModuleType):
        return None
    child = f"{parent.__name__}.{node.attr}"
    if not hasattr(parent, node.attr) and hasattr(parent, "__path__") and importlib.util.find_spec(child):
        import_module(child)
        imports.append(f"import {child}")
    return getattr(parent, node.attr, None)


def load_expression(code: str, arguments: list[str]) -> tuple[Callable[..., Any], list[str]]:
    """The expression as a function, and the imports that it needs."""
    if reserved := [name for name in arguments if keyword.iskeyword(name)]:
        raise Refusal("usage", f"{reserved[0]} is a keyword of Python; give that input another name")
    linecache.cache["<--py>"] = (len(code), None, code.splitlines(True), "<--py>")
    try:
        tree = ast.parse(code, "<--py>", "eval")
    except SyntaxError as error:
        raise Refusal("usage", "\n" + "".join(traceback.format_exception_only(SyntaxError, error))) from None
    nodes = list(ast.walk(tree))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    bound |= {node.arg for node in nodes if isinstance(node, ast.arg)} | {*arguments, *dir(builtins)}
    scope: dict[str, Any] = {}
    imports = []
    for name in sorted({node.id for node in names} - bound):
        module = ALIASES.get(name, name)
        if importlib.util.find_spec(module.split(".")[0]) is None:
            known = f"the arguments are {', '.join(arguments)}, and {sys.executable} has no module"
            raise Refusal("usage", f"{name} is not defined: {known} {module}")
        scope[name] = import_module(module)
        imports.append(f"import {module}" + (f" as {name}" if name != module else ""))
    for node in nodes:
        import_submodules(node, scope, imports)
    # Every call must see the same globals, where `torch.compile` keeps its code.
    function: Any = ast.parse(f"lambda {', '.join(arguments)}: None", mode="eval")
    function.body.body = tree.body
    return eval(compile(function, "<--py>", "eval"), scope), imports
