"""A reply, put before Inspect's own scorers."""

import string
from functools import cache
from typing import Any

from inspect_ai import scorer as scorers
from inspect_ai.model import ModelName, ModelOutput
from inspect_ai.model._reasoning import parse_content_with_reasoning
from inspect_ai.scorer import Scorer, Target
from inspect_ai.scorer._pattern import match_all_groups, match_first
from inspect_ai.solver import TaskState
from inspect_ai.solver._multiple_choice import (
    parse_answers,
    set_choices_based_on_generated_response,
)
from inspect_ai.tool import ToolCall

from unhint.core import Fields, Reply
from unhint.errors import InputError
from unhint.peers.log import as_number
from unhint.prompt.json_members import decoded
from unhint.scoring.builtin import targets_of
from unhint.scoring.text import find_matches

_MODEL = ModelName("mockllm/model")


def state_after(reply: Reply, fields: Fields) -> TaskState:
    completion, _ = parse_content_with_reasoning(reply.text or "")
    output = ModelOutput.from_content("unhint", completion)
    if reply.tool_calls:
        output.choices[0].stop_reason = "tool_calls"
        output.message.tool_calls = [
            ToolCall(call.id, call.name, decoded(call.arguments) or {}) for call in reply.tool_calls
        ]
    return TaskState(
        model=_MODEL,
        sample_id=fields.get("id", 0),
        epoch=1,
        input=fields.get("input", ""),
        messages=[output.message],
        target=Target(targets_of(fields)),
        choices=fields.get("choices"),
        output=output,
        metadata=fields.get("metadata"),
    )


def number_given(name: str, options: dict[str, Any], reply: Reply, fields: Fields) -> float:
    if name == "choice":
        choices = fields.get("choices") or list(string.ascii_uppercase)
        state = state_after(reply, {**fields, "choices": choices})
        # This much is done by the solver.
        picked = parse_answers(state, options.pop("multiple_correct"))
        set_choices_based_on_generated_response(state, picked)
    else:
        state = state_after(reply, fields)
    if name == "pattern":
        return _pattern_passes(state, **options)
    try:
        # These scorers wait for nothing, so they need no event loop.
        _scorer(name, **options)(state, state.target).__await__().send(None)
    except StopIteration as done:
        return as_number(done.value.value) or 0.0
    except ValueError as error:
        raise InputError(f"Inspect's `{name}` cannot score this case: {error}") from None
    raise InputError(f"Inspect's `{name}` gave no score at once")


@cache
def _scorer(name: str, **options: Any) -> Scorer:
    made: Scorer = getattr(scorers, name)(**options)
    return made


def _pattern_passes(state: TaskState, pattern: str, ignore_case: bool, match_all: bool) -> bool:
    """A log may be anyone's, and Inspect would search for its pattern with no time limit."""
    judge = match_all_groups if match_all else match_first
    return any(
        judge(found.groups() or (found[0],), state.target, ignore_case)
        for found in find_matches("(?i)" * ignore_case + pattern, state.output.completion)
    )
