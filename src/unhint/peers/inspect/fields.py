"""A sample as a case's row, whether it comes from a log or from a task."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from unhint.core import Fields, Message, Stop
from unhint.scoring.builtin import TARGET

if TYPE_CHECKING:
    from inspect_ai.dataset import Sample
    from inspect_ai.log import EvalSample

STOPS: dict[str, Stop] = {
    "max_tokens": "truncated",
    "model_length": "truncated",
    "content_filter": "refused",
}


def fields_of(sample: Sample | EvalSample) -> dict[str, Any]:
    metadata = sample.metadata or {}
    given = sample.input if isinstance(sample.input, str) else sample.input[-1].text
    choices = {"choices": sample.choices} if sample.choices else {}
    own = {"id": sample.id, "input": given, "metadata": metadata, TARGET: sample.target}
    return metadata | choices | own


def variables_of(fields: Fields, messages: Sequence[Message]) -> dict[str, Any]:
    """An input that was put together from several parts must not hide them as one block."""
    given, metadata = fields["input"], fields["metadata"]
    holds_metadata = any(isinstance(v, str) and " " in v and v in given for v in metadata.values())
    is_whole = any(given == message.content for message in messages[-1:])
    is_one_part = not (holds_metadata or "\n" in given.strip() or is_whole)
    choices = {"choices": fields["choices"]} if fields.get("choices") else {}
    return {**metadata, **choices, **({"input": given} if is_one_part else {})}
