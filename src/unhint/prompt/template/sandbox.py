"""The Jinja environment: sandboxed, strict, bounded, and forgiving about a field's spelling."""

from collections.abc import Callable, Iterator, Mapping
from functools import wraps
from typing import Any

from jinja2 import StrictUndefined, nodes
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import missing
from jinja2.visitor import NodeTransformer

from unhint.prompt.field_names import ROW
from unhint.prompt.template import limits
from unhint.prompt.template.values import find_key, printed, to_json


class RowContext(Context):
    """Looks names up in the case's row, without copying it."""

    def resolve_or_missing(self, key: str) -> Any:
        if key in self.vars:
            return self.vars[key]
        if key in self.parent:
            return self.parent[key]
        if key == ROW:
            return self.parent
        if key in self.environment.globals:
            return self.environment.globals[key]
        return find_key(self.parent, key)


class Sandbox(ImmutableSandboxedEnvironment):
    context_class = RowContext
    intercepted_binops = frozenset({"+", "*", "**", "%"})
    concat = staticmethod(limits.joined)

    def __init__(self) -> None:
        super().__init__(undefined=StrictUndefined, optimized=False)
        # A prompt that differs from run to run could be neither paired nor resumed.
        del self.filters["random"], self.globals["lipsum"]
        self.filters["tojson"] = to_json
        self.filters = {name: _bounded(name, function) for name, function in self.filters.items()}
        # A space keeps these names out of a template's reach.
        self.filters |= {
            " printed": printed,
            " counted": limits.counted,
            " charged": limits.charged,
            " joined": lambda values: limits.joined(map(printed, values)),
            " method": super().getattr,
        }

    def getattr(self, obj: Any, attribute: str) -> Any:
        if not isinstance(obj, Mapping):
            return super().getattr(obj, attribute)
        value = find_key(obj, attribute)
        return self.undefined(obj=obj, name=attribute) if value is missing else value

    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(obj, Mapping):
            return self.getattr(obj, argument)
        return super().getitem(obj, argument)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        limits.check_operator(operator, left, right)
        return limits.charged(super().call_binop(context, operator, left, right))

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        owner = getattr(getattr(function, "__wrapped__", function), "__self__", None)
        if isinstance(owner, str | bytes | int):
            args = tuple(map(_unrolled, args))
            limits.check_call(function.__name__, owner, [*args, *kwargs.values()])
        return limits.charged(super().call(context, function, *args, **kwargs))


def internal(name: str, value: nodes.Node, *arguments: nodes.Expr) -> nodes.Expr:
    """A call of one of the sandbox's own filters."""
    return nodes.Filter(value, f" {name}", list(arguments), [], None, None, lineno=value.lineno)


class Guards(NodeTransformer):
    """Routes through the limits what Jinja's sandbox has no hook for."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        node = super().generic_visit(node, *args, **kwargs)
        match node:
            case nodes.For():
                node.iter = internal("counted", node.iter)
            case nodes.Concat():
                return internal("joined", nodes.List(node.nodes, lineno=node.lineno))
            case nodes.List() | nodes.Dict() | nodes.Tuple(ctx="load"):
                return internal("charged", node)
            case nodes.Call(node=nodes.Getattr() as method):
                # `contract.items` is the row's key, and `contract.items()` the method.
                node.node = internal("method", method.node, nodes.Const(method.attr))
        return node


def _bounded(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    subject = int(hasattr(function, "jinja_pass_arg"))  # Jinja may pass its context first

    @wraps(function)
    def bounded(*args: Any, **kwargs: Any) -> Any:
        args = tuple(map(_unrolled, args))
        limits.check_call(name, args[subject], [*args[subject + 1 :], *kwargs.values()])
        return limits.charged(function(*args, **kwargs))

    return bounded


def _unrolled(value: Any) -> Any:
    """A lazy sequence as a list, so that it can be measured."""
    return list(limits.counted(value)) if isinstance(value, Iterator) else value
