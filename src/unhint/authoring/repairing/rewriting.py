"""A suite whose prompts are, byte for byte, another's after some edits."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from unhint.authoring.repairing.rows import edited_row, emptied_fields, without
from unhint.authoring.repairing.suites import (
    NAME_BLOCKS,
    Document,
    Rows,
    is_bookkeeping,
    rendered,
    unused,
)
from unhint.authoring.repairing.templates import Edits, documents
from unhint.calling.providers.bodies.turns import chat_tools, chat_turns
from unhint.core import Request, Selector, SelectorKind, ToolResult
from unhint.errors import InputError
from unhint.prompt.blocks.find import QUESTION, select
from unhint.prompt.edit.operations import apply, edited_message
from unhint.prompt.spans import question_index
from unhint.sources.suite import Case, Suite


def rewritten(suite: Suite, edits: Edits, changed: Rows) -> Suite:
    """The user's own template and fields or, where those cannot give the prompts, ready messages.

    `changed` holds fields whose new values are known already, such as a gold answer that moved.
    """
    document = _renumbered(suite, edits)
    suite = replace(suite, document=document)
    chat = document.get("messages")
    wanted, rows, left = {}, {}, {}
    for case in suite.cases:
        own = edits.get(case.id, ())
        wanted[case.id] = apply(case.request, own)
        rows[case.id] = {**edited_row(case, own, chat), **changed.get(case.id, {})}
        gone = emptied_fields(case.prompt, own)
        left[case.id] = without(rows[case.id], (n for n in gone if not is_bookkeeping(document, n)))
    for keys in documents(suite, edits, rows, left) if chat or document.get("prompt") else ():
        with suppress(InputError):
            again = rendered(suite, keys, left)
            if all(case.request == wanted[case.id] for case in again.cases):
                return again
    return _with_ready_messages(suite, left, wanted)


def _renumbered(suite: Suite, edits: Edits) -> Document:
    """`evidence: message 4` must still name that turn once an earlier one has gone."""
    document = dict(suite.document or {})
    for key in filter(document.get, NAME_BLOCKS):
        document[key] = [new for name in document[key] for new in _new_name(suite, edits, name)]
    return document


def _new_name(suite: Suite, edits: Edits, name: str) -> list[str]:
    if (turn := Selector.parse(name)).kind is not SelectorKind.TURN:
        return [name]
    at = int(turn.text) - 1
    holders = [case for case in suite.cases if select(case.prompt, turn)]
    stays = [[_stays(case, edits, each) for each in range(at + 1)] for case in holders]
    numbers = {sum(each) for each in stays if each[-1]}
    if len(numbers) < 2:
        return [str(replace(turn, text=str(number))) for number in numbers]
    if all(question_index(case.prompt.messages) == at for case in holders):
        return [QUESTION]
    raise InputError(
        f"Without these turns, '{name}' would name another one in some cases. "
        "Declare that text by a label, a field or its speaker, as in 'user turns'."
    )


def _stays(case: Case, edits: Edits, at: int) -> bool:
    own = sorted(edit for edit in edits.get(case.id, ()) if edit.message == at)
    return not own or edited_message(case.prompt.messages[at], own) is not None


def _with_ready_messages(suite: Suite, rows: Rows, wanted: Mapping[str, Request]) -> Suite:
    if any(request.choices for request in wanted.values()):
        raise InputError(
            "A multiple-choice log cannot be written as a suite. Edit its task's template."
        )
    document = dict(suite.document or {})
    name = document.get("messages")
    if not name or is_bookkeeping(document, name):
        name = unused("messages", rows.values())
    document |= {"messages": name, "prompt": None, "system": None, "examples": None}
    has_tools = any(chat_tools(request.messages) for request in wanted.values())
    tools = unused("tools", rows.values()) if has_tools else None
    sent = [name, *(key for key in [document.get("tools")] if isinstance(key, str))]
    document |= {"images": None, "tools": tools}
    ready = {
        case: {
            **without(rows[case], sent),
            name: chat_turns(request.messages),
            **({tools: chat_tools(request.messages)} if tools else {}),
        }
        for case, request in wanted.items()
    }
    again = rendered(suite, document, ready)
    if any(_as_sent(case.request) != _as_sent(wanted[case.id]) for case in again.cases):
        raise InputError("These prompts cannot be written as a suite. Edit the eval itself.")
    return again


def _as_sent(request: Request) -> object:
    parts = (message.part for message in request.messages)
    errors = [part for part in parts if isinstance(part, ToolResult) and part.is_error]
    return chat_turns(request.messages), chat_tools(request.messages), errors
