"""Edits of the prompts, carried back into the template. Each is a guess, to be checked."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from unhint.authoring.repairing.rows import text_after
from unhint.authoring.repairing.suites import Document, Rows
from unhint.core import Message, Span
from unhint.errors import InputError
from unhint.prompt.edit.operations import Edit, apply
from unhint.prompt.spans import VALUE_FORMS, Prompt, trimmed_span
from unhint.prompt.template.render import PromptTemplate
from unhint.sources.chat import read_messages
from unhint.sources.names import variable
from unhint.sources.suite import Suite

type Texts = Mapping[str, str]  # the templates `prompt` and `system`
type Edits = Mapping[str, Sequence[Edit]]

_CASES_TO_TRY_ON = 5
_LONGEST_CUT = 8  # lines
_MOST_PATTERNS = 50


def documents(suite: Suite, edits: Edits, rows: Rows, left: Rows) -> Iterator[Document]:
    """The least changed first. `rows` still have the fields that go, and `left` do not."""
    document = dict(suite.document or {})
    if edited := next((suite.by_id[case] for case in edits), None):
        document |= _examples(edited.prompt, edits[edited.id]) if document.get("examples") else {}
    yield document
    if document.get("prompt"):
        texts = {key: document.get(key) or "" for key in ("prompt", "system")}
        yield document | _without_stretches(suite, edits, texts, left)
        yield document | _without_lines(suite, edits, document, texts, rows)


def _examples(prompt: Prompt, edits: Sequence[Edit]) -> Document:
    if not any(span.overlaps(Span(*edit[:3])) for span in prompt.examples for edit in edits):
        return {}
    turns = (
        (prompt.messages[s.message].role, text_after(prompt, s, edits)) for s in prompt.examples
    )
    return {"examples": [{"role": role, "content": text} for role, text in turns if text]}


def _without_stretches(suite: Suite, edits: Edits, texts: Texts, left: Rows) -> Document:
    """Cuts the template's words that went. Where some cases keep the field, they become an `if`."""
    patterns = dict(
        _pattern(suite.by_id[case].prompt, edit) for case, own in edits.items() for edit in own
    )
    changed = dict(texts)
    for pattern in sorted(filter(None, patterns), key=len)[:_MOST_PATTERNS]:
        field = patterns[pattern]
        stays = field and any(row.get(field) for row in left.values())
        becomes = rf"{{% if {variable(field)} is defined %}}\g<0>{{% endif %}}" if stays else ""
        for key, text in changed.items():
            changed[key] = re.sub(pattern, becomes, text, count=1)
    return changed


def _pattern(prompt: Prompt, edit: Edit) -> tuple[str, str]:
    """What the edit's text looks like in the template, and the field that it prints, if any."""
    cut, text = Span(*edit[:3]), prompt.messages[edit.message].content
    values = (each for each in prompt.fields if each.form in VALUE_FORMS)
    pieces, position, field = [], cut.start, ""
    for value in values:
        if value.span.overlaps(cut):
            if not cut.holds(trimmed_span(prompt, value.span)):
                return "", ""
            field = value.name.partition(".")[0]
            name = re.escape(variable(field))
            pieces += [
                re.escape(text[position : value.start]),
                rf"\{{\{{[^{{}}]*\b{name}\b[^{{}}]*\}}\}}",
            ]
            position = value.end
    if edit.text or not text[cut.start : cut.end].strip():
        return "", ""
    return "".join(pieces) + re.escape(text[position : cut.end]), field


def _without_lines(
    suite: Suite, edits: Edits, document: Document, texts: Texts, rows: Rows
) -> Document:
    """Longer cuts are tried first, so that an `if` goes together with its body."""
    examples = read_messages(document["examples"]) if document.get("examples") else ()
    wanted = {
        case: _lines(apply(suite.by_id[case].request, edits[case]).messages)
        for case in islice(edits, _CASES_TO_TRY_ON)
    }

    def surplus(texts: Texts) -> int | None:
        """How many lines too many the prompts have. None where one that they need is gone."""
        try:
            render = PromptTemplate(texts["prompt"], texts["system"] or None, examples).render
            pairs = [(wanted[case], _lines(render(rows[case]).messages)) for case in wanted]
        except InputError:
            return None
        if all(_is_subsequence(*pair) for pair in pairs):
            return sum(len(has) - len(needs) for needs, has in pairs)
        return None

    left = surplus(texts)
    for key in texts:
        lines, start = texts[key].splitlines(keepends=True), 0
        while left and start < len(lines):
            for end in range(min(start + _LONGEST_CUT, len(lines)), start, -1):
                shorter = [*lines[:start], *lines[end:]]
                tried = {**texts, key: "".join(shorter)}
                if (now := surplus(tried)) is not None and now < left:
                    texts, lines, left = tried, shorter, now
                    break
            else:
                start += 1
    return dict(texts)


def _lines(messages: Sequence[Message]) -> list[str]:
    return [line for message in messages for line in message.content.split("\n")]


def _is_subsequence(needs: Sequence[str], has: Sequence[str]) -> bool:
    rest = iter(has)
    return all(line in rest for line in needs)
