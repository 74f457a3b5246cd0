"""Which of the case's fields an expression of a template is made from."""

from collections.abc import Iterable
from typing import NamedTuple

from jinja2 import nodes

from unhint.prompt.field_names import ROW, covers, member_name

_JINJA_NAMES = frozenset(
    {"range", "dict", "cycler", "joiner", "namespace", "loop", "caller", "self", "super"}
    | {"varargs", "kwargs"}
)
# After these a field's members are still its members.
_KEEPS_MEMBERS = frozenset(
    {"list", "sort", "reverse", "unique", "first", "last", "default", "d"}
    | {"select", "reject", "selectattr", "rejectattr"}
)


class Origin(NamedTuple):
    fields: frozenset[str] = frozenset()
    exact: bool = False  # the value is that one field itself, so `.key` names a member of it

    @property
    def field(self) -> str | None:
        return next(iter(self.fields)) if len(self.fields) == 1 else None


Scope = dict[str, Origin]
"""The template's own variables. Any other name is a field."""


def blend(origins: Iterable[Origin]) -> Origin:
    """The origin of a value computed from others. A field stands for its own members."""
    fields = {name for origin in origins for name in origin.fields}
    return Origin(
        frozenset(
            name
            for name in fields
            if not any(other != name and covers(other, name) for other in fields)
        )
    )


def origin_of(node: nodes.Node, scope: Scope) -> Origin:
    match node:
        case nodes.Name(name=name) | nodes.NSRef(name=name):
            if name in scope:
                return scope[name]
            return Origin() if name in _JINJA_NAMES else Origin(frozenset({name}), exact=True)
        case nodes.Getattr(node=parent, attr=key):
            return _member(origin_of(parent, scope), key)
        case nodes.Getitem(node=parent, arg=nodes.Const(value=key)):
            return _member(origin_of(parent, scope), key)
        case nodes.Getitem(node=parent, arg=nodes.Slice() as part):
            if not origin_of(part, scope).fields:
                return origin_of(parent, scope)
        case nodes.Call(
            node=nodes.Getattr(node=parent, attr="get"), args=[nodes.Const(value=key), *defaults]
        ):
            return _with_arguments(_member(origin_of(parent, scope), key), defaults, scope)
        case nodes.Call(node=nodes.Getattr(node=parent), args=args, kwargs=kwargs):
            return blend(origin_of(item, scope) for item in [parent, *args, *kwargs])
        case nodes.Compare(expr=nodes.Const(value=key), ops=[nodes.Operand(op="in" | "notin")]):
            container = origin_of(node.ops[0].expr, scope)
            return blend([_member(container, key) if container.field == ROW else container])
        case nodes.Filter(node=nodes.Expr() as subject, name=name) if name in _KEEPS_MEMBERS:
            return _with_arguments(origin_of(subject, scope), [*node.args, *node.kwargs], scope)
        case nodes.Filter(
            node=nodes.Expr() as subject,
            name="map",
            kwargs=[nodes.Keyword(key="attribute", value=nodes.Const(value=key))],
        ):
            return _member(origin_of(subject, scope), key)
    return blend(origin_of(child, scope) for child in node.iter_child_nodes())


def assigned_names(target: nodes.Node) -> list[str]:
    if isinstance(target, nodes.Name | nodes.NSRef):
        return [target.name]
    return [name.name for name in target.find_all(nodes.Name)]


def looped_mapping(loop: nodes.For) -> nodes.Expr | None:
    """The mapping whose members the loop prints, one a turn."""
    match loop.target, loop.iter:
        case nodes.Tuple(items=[nodes.Name(), nodes.Name()]), (
            nodes.Call(node=nodes.Getattr(node=mapping, attr="items"))
            | nodes.Filter(node=mapping, name="items" | "dictsort")
        ):
            return mapping
        case nodes.Name(name=key), nodes.Expr() as mapping:
            by_key = nodes.Getitem(mapping, nodes.Name(key, "load"), "load")
            if any(item == by_key for item in loop.find_all(nodes.Getitem)):
                return mapping
    return None


def _member(parent: Origin, key: object) -> Origin:
    if parent.exact and parent.field is not None:
        return Origin(frozenset({member_name(parent.field, key)}), exact=True)
    return parent


def _with_arguments(subject: Origin, arguments: Iterable[nodes.Node], scope: Scope) -> Origin:
    others = blend(origin_of(argument, scope) for argument in arguments)
    return blend([subject, others]) if others.fields else subject
