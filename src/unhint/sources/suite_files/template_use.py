"""What a suite's templates do with their fields, read from the text alone."""

from collections.abc import Iterator

from jinja2 import Environment, nodes

from unhint.patterns import lazy_pattern

_JINJA = Environment()
_LIST_FILTERS = frozenset(
    {"join", "first", "last", "length", "count", "list", "map", "sort", "unique", "reverse"}
    | {"select", "reject", "selectattr", "rejectattr", "items", "dictsort", "batch"}
)
_LIST_METHODS = frozenset({"items", "keys", "values", "get", "index"})
# As str.format and the shell write a field. LaTeX's \boxed{answer} is matched to be passed over.
_SINGLE_BRACES = lazy_pattern(
    r"\\[A-Za-z]++(?:\{[^{}]*+\})++|\$?\{ ?(\w[\w. -]*+)(?:\[\w+\])?(?:![rs]|:[^\s{}]*+)?\}"
)


def opened_fields(template: str) -> Iterator[str]:
    """The fields that it loops over or reaches into, and so takes for lists or objects."""
    tree = _JINJA.parse(template)
    methods = {id(call.node) for call in tree.find_all(nodes.Call)}
    for node in tree.find_all(nodes.Node):
        match node:
            case nodes.For(iter=subject):
                pass
            case nodes.Filter(node=subject) if node.name in _LIST_FILTERS:
                pass
            case nodes.Getitem(node=subject) if not isinstance(node.arg, nodes.Slice):
                pass
            case nodes.Getattr(node=subject) if id(node) not in methods or (
                node.attr in _LIST_METHODS
            ):
                pass
            case _:
                continue
        yield from _dotted_names(subject)


def single_braces(template: str) -> Iterator[tuple[str, str]]:
    """Each `{name}` outside a raw block, with its name."""
    previous = None
    for _, kind, text in _JINJA.lex(template):
        if kind == "data" and previous != "raw_begin":
            yield from ((m[0], m[1].strip()) for m in _SINGLE_BRACES.finditer(text) if m[1])
        previous = kind


def _dotted_names(node: nodes.Node | None) -> list[str]:
    match node:
        case nodes.Name(name=name):
            return [name]
        case nodes.Getattr(attr=key) | nodes.Getitem(arg=nodes.Const(value=key)):
            return [f"{owner}.{key}".removeprefix("row.") for owner in _dotted_names(node.node)]
        case nodes.Add(left=left, right=right) | nodes.Or(left=left, right=right):
            return _dotted_names(left) + _dotted_names(right)
        case nodes.Filter(name="default"):
            return _dotted_names(node.node)
    return []
