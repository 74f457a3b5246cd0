"""A suite file's way from a row to its prompt: a template, or ready chat messages."""

from collections.abc import Collection

from unhint.core import Fields, Message, lookup
from unhint.errors import InputError
from unhint.prompt.recover import prompt_from_messages
from unhint.prompt.render import PromptTemplate, render_text
from unhint.prompt.spans import Prompt, Span
from unhint.sources.chat import read_messages
from unhint.sources.names import suggestion
from unhint.sources.suite_keys import SuiteKeys


def template_fields(template: str | None) -> list[str]:
    return list(PromptTemplate(template).field_names) if template else []


def gold_fields(equals: str | None) -> list[str]:
    return template_fields(equals) if not equals or "{{" in equals or "{%" in equals else [equals]


class ReadyMessages:
    """Stands in for the template where each row holds its own chat."""

    def __init__(self, keys: SuiteKeys, field: str, bookkeeping: Collection[str]) -> None:
        self._keys = keys
        self._field = field
        # An id or a gold label that happens to occur in the text is no block of it.
        self._hidden = {name.partition(".")[0] for name in (field, *bookkeeping)}
        golds = [name for metric in keys.metrics.values() for name in gold_fields(metric.equals)]
        self._ends_with_gold = any(f"{name}.".startswith(f"{field}.") for name in golds)

    def render(self, fields: Fields) -> Prompt:
        try:
            messages = list(read_messages(lookup(fields, self._field)))
        except KeyError:
            raise InputError(
                f"no field {self._field!r}; {suggestion(self._field, fields)}"
            ) from None
        if self._ends_with_gold and messages[-1].role == "assistant":
            messages.pop()
        start = next(
            (at for at, each in enumerate(messages) if each.role not in ("system", "developer")),
            None,
        )
        if start is None:
            start = len(messages)
        if self._keys.system is not None:
            if start:
                raise InputError("the case has a system message, and so has the suite (`system`)")
            messages.insert(0, Message("system", render_text(self._keys.system, fields)))
            start = 1
        examples = self._keys.examples
        messages[start:start] = examples
        spans = [Span(at, 0, len(each.content)) for at, each in enumerate(examples, start)]
        variables = {name: value for name, value in fields.items() if name not in self._hidden}
        return prompt_from_messages(messages, variables, spans or None)
