"""A rendered prompt: its messages, and where each of the case's fields stands in them."""

from dataclasses import dataclass
from typing import NamedTuple

from unhint.core import Message


class Span(NamedTuple):
    message: int
    start: int
    end: int


class FieldSpan(NamedTuple):
    name: str
    message: int
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Prompt:
    messages: tuple[Message, ...]
    fields: tuple[FieldSpan, ...] = ()
    examples: tuple[Span, ...] = ()  # few-shot text, which is left alone
