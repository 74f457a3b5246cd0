"""Rewrites a template so that its output says which field each piece came from.

Empty `Mark` strings are yielded around each field's text. They add no character, so the text is
what Jinja gives, and no value can be mistaken for one.
"""

from collections.abc import Iterable, Sequence
from typing import Self

from jinja2 import nodes

from unhint.prompt.field_names import ROW, covers, expression_name, member_name
from unhint.prompt.spans import Form
from unhint.prompt.template.provenance import (
    Origin,
    Scope,
    assigned_names,
    blend,
    looped_mapping,
    origin_of,
)
from unhint.prompt.template.sandbox import Sandbox, internal


class Mark(str):
    """Opens a span, or closes the innermost one."""

    name: str
    form: Form
    derived: bool  # the text may be there even where the case has no such field

    def __new__(cls, name: str = "", form: Form = "text", derived: bool = False) -> Self:
        mark = super().__new__(cls)
        mark.name, mark.form, mark.derived = name, form, derived
        return mark

    def __str__(self) -> str:
        return self  # Jinja calls str() on all that it yields


CLOSE = Mark()

_Traced = tuple[list[nodes.Node], Origin]  # the new statements, and the fields that they print


class Tracer:
    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox
        self.fields_read: set[str] = set()
        self._marks = 0
        self._namespaces: set[str] = set()
        self._member_keys: dict[str, str] = {}  # a mapping being looped over -> its key variable
        sandbox.filters[" member"] = lambda key, parent, form: Mark(member_name(parent, key), form)

    def trace(self, statements: Iterable[nodes.Node], scope: Scope) -> _Traced:
        traced = [self._statement(statement, scope) for statement in statements]
        return [node for new, _ in traced for node in new], blend(found for _, found in traced)

    def _origin(self, node: nodes.Node, scope: Scope) -> Origin:
        origin = origin_of(node, scope)
        self.fields_read |= origin.fields
        return origin

    def _statement(self, node: nodes.Node, scope: Scope) -> _Traced:
        match node:
            case nodes.Output(nodes=[expression]):
                return self._output(expression, scope)
            case nodes.Output():
                return self.trace(map(_output_of, node.nodes), scope)
            case nodes.If():
                return self._branches(node, scope)
            case nodes.For():
                return self._loop(node, scope)
            case nodes.Block():
                node.body, found = self.trace(node.body, dict(scope))
                return self._wrap([node], Mark(node.name, "block")), found
            case nodes.With():
                inner = dict(scope)
                for target, value in zip(node.targets, node.values, strict=True):
                    self._assign(target, self._origin(value, scope), inner)
                node.body, found = self.trace(node.body, inner)
                return [node], found
            case nodes.Assign():
                self._assign(node.target, self._origin(node.node, scope), scope)
            case nodes.AssignBlock():
                self._assign(node.target, self._buffered(node, scope), scope)
            case nodes.Macro():
                scope[node.name] = Origin()
                scope[node.name] = self._buffered(node, scope)
            case nodes.FilterBlock() | nodes.CallBlock() | nodes.Scope():
                found = self._buffered(node, scope)
                return self._owned([node], found, "text"), found
        return [node], Origin()

    def _assign(self, target: nodes.Node, origin: Origin, scope: Scope) -> None:
        for name in assigned_names(target):
            if isinstance(target, nodes.NSRef):
                self._namespaces.add(name)
                scope[name] = blend([origin, scope.get(name, Origin())])
            else:
                scope[name] = origin

    def _buffered(self, node: nodes.Node, scope: Scope) -> Origin:
        """The fields in a statement whose output Jinja joins, which loses the marks inside."""
        if isinstance(node, nodes.Scope):
            node = node.body[0]  # `autoescape`
        parameters = [name.name for name in getattr(node, "args", ())]
        inner = scope | dict.fromkeys(parameters, Origin())
        body, found = self.trace(getattr(node, "body", ()), inner)
        vars(node)["body"] = body
        heads = node.iter_child_nodes(only=("call", "filter", "defaults"))
        return blend([found, *(self._origin(head, scope) for head in heads)])

    def _output(self, expression: nodes.Expr, scope: Scope) -> _Traced:
        if isinstance(expression, nodes.TemplateData):
            return [_output_of(expression)], Origin()
        if isinstance(expression, nodes.CondExpr):
            otherwise = [_output_of(expression.expr2)] if expression.expr2 else []
            choice = nodes.If(expression.test, [_output_of(expression.expr1)], [], otherwise)
            return self._branches(choice.set_lineno(expression.lineno), scope)  # type: ignore[arg-type]
        if len(pieces := _concatenated(expression)) > 1:
            return self.trace(map(_output_of, pieces), scope)
        origin = self._origin(expression, scope)
        output: list[nodes.Node] = [_output_of(internal("printed", expression))]
        is_json = isinstance(expression, nodes.Filter) and expression.name == "tojson"
        form: Form = "json" if is_json else "text"
        if origin.field in self._member_keys:
            return self._wrap(output, self._member_mark(origin.field, form)), origin
        plain = origin.exact and not isinstance(expression, nodes.Filter | nodes.Call)
        return self._owned(output, origin, form, derived=not plain), origin

    def _branches(self, node: nodes.If, scope: Scope) -> _Traced:
        tested = blend(self._origin(branch.test, scope) for branch in [node, *node.elif_])
        printed, scopes = [], []
        for body in [node.body, *(branch.body for branch in node.elif_), node.else_]:
            scopes.append(dict(scope))
            body[:], found = self.trace(body, scopes[-1])
            printed.append(found)
        self._rejoin(scope, scopes, tested)
        found = blend(printed)
        if not _belongs(found, tested) or tested.field in self._member_keys:
            return [node], found
        return self._owned([node], tested, "branch"), tested

    def _rejoin(self, scope: Scope, branches: Sequence[Scope], tested: Origin) -> None:
        """A variable set in a branch may hold any branch's value; a constant tells of the test."""
        changed = {
            name for inner in branches for name in inner if inner[name] is not scope.get(name)
        }
        for name in changed:
            values = blend(inner.get(name, Origin()) for inner in branches)
            scope[name] = values if values.fields else tested

    def _loop(self, node: nodes.For, scope: Scope) -> _Traced:
        mapping = looped_mapping(node)
        looped = self._origin(mapping or node.iter, scope)
        names = assigned_names(node.target)
        inner = scope | dict.fromkeys(names, looped)
        outer_keys = self._member_keys
        parent = looped.field if mapping and looped.exact else None
        if parent is not None:
            inner |= dict.fromkeys(names[1:], blend([looped])) | {names[0]: Origin()}
            self._member_keys = {parent: names[0]} | outer_keys
        node.body, found = self.trace(node.body, inner)
        if parent is not None and _belongs(found, looped):
            node.body = self._wrap(node.body, self._member_mark(parent, "branch"))
        self._member_keys = outer_keys
        node.else_, otherwise = self.trace(node.else_, dict(scope))
        scope |= {name: inner[name] for name in self._namespaces if name in inner}
        found = blend([found, otherwise])
        if node.recursive:
            found = blend([found, looped])
            return self._owned([node], found, "text"), found
        if not _belongs(found, looped) or looped.field in outer_keys:
            return [node], found
        return self._owned([node], looped, "loop"), blend([looped])

    def _member_mark(self, parent: str, form: Form) -> nodes.Expr:
        key = nodes.Name(self._member_keys[parent], "load")
        return internal("member", key, nodes.Const(parent), nodes.Const(form))

    def _owned(
        self, body: list[nodes.Node], origin: Origin, form: Form, derived: bool = True
    ) -> list[nodes.Node]:
        if not origin.fields:
            return body
        name = expression_name(origin.fields)
        return self._wrap(body, Mark(name, form, derived and origin.field not in (None, ROW)))

    def _wrap(self, body: list[nodes.Node], mark: Mark | nodes.Expr) -> list[nodes.Node]:
        opening = self._constant(mark) if isinstance(mark, Mark) else mark
        return [_output_of(opening), *body, _output_of(self._constant(CLOSE))]

    def _constant(self, mark: Mark) -> nodes.Expr:
        # As a Const node the mark would be folded into the text beside it.
        self._marks += 1
        attribute = f"mark_{self._marks}"
        setattr(self.sandbox, attribute, mark)
        return nodes.EnvironmentAttribute(attribute)


def _output_of(expression: nodes.Expr) -> nodes.Node:
    return nodes.Output([expression], lineno=expression.lineno)


def _belongs(printed: Origin, owner: Origin) -> bool:
    """Whether a statement that is steered by `owner` prints nothing from any other field."""
    if owner.field is None:
        return bool(owner.fields) and not printed.fields
    return all(covers(owner.field, name) for name in printed.fields)


def _concatenated(expression: nodes.Expr) -> list[nodes.Expr]:
    """The operands of `~`, or of `+` where a quoted one shows that it joins text."""
    if isinstance(expression, nodes.Concat):
        return expression.nodes
    operands = [expression]
    while isinstance(operands[0], nodes.Add):
        operands[:1] = [operands[0].left, operands[0].right]
    joins_text = any(
        isinstance(item, nodes.Const) and isinstance(item.value, str) for item in operands
    )
    return operands if joins_text else [expression]
