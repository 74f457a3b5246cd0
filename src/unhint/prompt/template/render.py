"""Renders a case once, into text and the spans of its fields."""

import traceback
from collections.abc import Sequence
from functools import lru_cache

from jinja2 import TemplateSyntaxError, UndefinedError, nodes

from unhint.core import Fields, Message, Span
from unhint.errors import InputError
from unhint.patterns import lazy_pattern
from unhint.prompt.blocks.structure import FIELD, parse
from unhint.prompt.spans import FieldSpan, Prompt
from unhint.prompt.template import limits
from unhint.prompt.template.sandbox import Guards, RowContext, Sandbox
from unhint.prompt.template.tracing import CLOSE, Mark, Tracer
from unhint.prompt.template.values import has_value

_MISSING_NAME = lazy_pattern(r"^'(.+)' is undefined$|^'\w+ object' has no attribute '(.+)'$")
_FIELDS_LISTED = 30
_OTHER_FILES = (nodes.Extends, nodes.Include, nodes.Import, nodes.FromImport)


class PromptTemplate:
    """A suite's system prompt, few-shot turns and prompt, compiled once."""

    def __init__(
        self, prompt: str, system: str | None = None, examples: Sequence[Message] = ()
    ) -> None:
        self._prompt = _Template(prompt, "the prompt")
        self._system = _Template(system, "the system prompt") if system else None
        self._examples = tuple(examples)
        templates = [template for template in (self._system, self._prompt) if template]
        self._case_parts = frozenset(name for item in templates for name in item.case_parts)
        # The example turns' spans with no system message before them, and with one.
        self._example_spans = [
            tuple(Span(at, 0, len(turn.content)) for at, turn in enumerate(examples, first))
            for first in (0, 1)
        ]
        self._shared_system: Message | None = None
        self.field_names = tuple(sorted({name for item in templates for name in item.fields}))

    def render(self, fields: Fields) -> Prompt:
        spans: list[FieldSpan] = []
        blocks: list[FieldSpan] = []
        opening = self._opening(fields, spans, blocks)
        text = self._prompt.render(fields, len(opening) + len(self._examples), spans, blocks)
        return Prompt(
            (*opening, *self._examples, Message("user", text)),
            tuple(spans),
            self._example_spans[len(opening)],
            tuple(blocks),
            templated=True,
            case_parts=self._case_parts,
        )

    def _opening(
        self, fields: Fields, spans: list[FieldSpan], blocks: list[FieldSpan]
    ) -> tuple[Message, ...]:
        if self._system is None:
            return ()
        if self._shared_system is not None:
            return (self._shared_system,)
        message = Message("system", self._system.render(fields, 0, spans, blocks))
        if not message.content.strip():
            spans.clear()
            blocks.clear()
            return ()
        if not self._system.fields and not blocks:
            self._shared_system = message
        return (message,)


def render_text(template: str, fields: Fields) -> str:
    return _compiled(template).render(fields, 0, [], [])


class _Template:
    def __init__(self, source: str, title: str) -> None:
        self._title = title
        sandbox = Sandbox()
        tracer = Tracer(sandbox)
        limits.budget.set(limits.Budget())  # Jinja works out constant expressions as it compiles
        try:
            tree = sandbox.parse(source)
            for statement in tree.find_all(nodes.Stmt):
                if isinstance(statement, _OTHER_FILES):
                    raise TemplateSyntaxError("it cannot read other files", statement.lineno)
            self.case_parts = _case_parts(tree)
            tree.body, _ = tracer.trace(tree.body, {})
            self._jinja = sandbox.from_string(Guards().visit(tree).set_environment(sandbox))
        except TemplateSyntaxError as error:
            raise InputError(f"line {error.lineno} of {title}: {error.message}") from None
        except RecursionError, SyntaxError, MemoryError, ValueError:
            raise InputError(f"{title} is nested too deeply or holds too long a number") from None
        self.fields = tracer.fields_read

    def render(
        self, fields: Fields, message: int, spans: list[FieldSpan], blocks: list[FieldSpan]
    ) -> str:
        """The text. Its fields and Jinja blocks are added to `spans` and `blocks`."""
        limits.budget.set(limits.Budget())
        jinja = self._jinja
        context = RowContext(jinja.environment, fields, None, jinja.blocks)  # type: ignore[arg-type]
        pieces: list[str] = []
        opened: list[tuple[Mark, int, int]] = []
        position = 0
        try:
            for piece in jinja.root_render_func(context):
                if piece:
                    pieces.append(piece)
                    position += len(piece)
                    if position > limits.MAX_CHARACTERS:
                        limits.check_size(position)
                elif piece is CLOSE:
                    mark, start, place = opened.pop()
                    span = FieldSpan(mark.name, message, start, position, mark.form)
                    if mark.form == "block":
                        blocks.append(span)
                        continue
                    if mark.derived and not has_value(fields, mark.name):
                        span = span._replace(form="absent")
                        del spans[place:]
                    spans.insert(place, span)
                elif type(piece) is Mark:
                    opened.append((piece, position, len(spans)))
            return limits.counted_in_all("".join(pieces), len(spans))
        except Exception as error:  # a template's expressions can raise anything
            raise InputError(f"{self._place(error)}: {_cause(error, fields)}") from None

    def _place(self, error: Exception) -> str:
        lines = [
            self._jinja.get_corresponding_lineno(line)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_globals.get("__jinja_template__") is self._jinja
        ]
        return f"line {lines[-1]} of {self._title}" if lines else self._title


@lru_cache(maxsize=1024)
def _compiled(source: str) -> _Template:
    return _Template(source, "the template")


def _case_parts(tree: nodes.Template) -> set[str]:
    """The sections, tags and labels that hold a field in any branch of the template."""
    text = "".join(
        item.data if isinstance(item, nodes.TemplateData) else FIELD
        for output in tree.find_all(nodes.Output)
        for item in output.nodes
        if isinstance(item, nodes.TemplateData | nodes.Name) or item.find(nodes.Name)
    )
    return {part.name for part in parse(text) if FIELD in text[part.start : part.end]}


def _cause(error: Exception, fields: Fields) -> str:
    if isinstance(error, limits.LimitError):
        return f"the template is past a limit: {error}"
    if isinstance(error, RecursionError):
        return "the template is past a limit: it calls itself, or a value is nested, too deeply"
    if isinstance(error, UndefinedError) and (named := _MISSING_NAME.match(str(error))):
        known = ", ".join(map(str, list(fields)[:_FIELDS_LISTED]))
        return f"the case has no field '{named[1] or named[2]}' (it has: {known})"
    return str(error) or type(error).__name__
