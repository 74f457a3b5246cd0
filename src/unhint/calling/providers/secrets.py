"""Keeps keys and passwords out of everything that is shown or stored."""

import os
import re
from collections.abc import Iterable
from dataclasses import astuple, replace

from unhint.core import Reply, ToolCall

HIDDEN = "[secret]"
MESSAGE_LENGTH = 600
# A stand-in key such as "EMPTY" or "test" is also a word that a model may write in its answer.
SHORTEST_IN_REPLY = 12
SHORTEST_IN_MESSAGE = 3


class Secrets:
    def __init__(self) -> None:
        self._values: list[str] = []
        # A user's function may call any provider, and its errors may quote that key.
        names = [name for name in os.environ if name.endswith(("_API_KEY", "_TOKEN"))]
        values = (os.environ[name].strip() for name in names)
        self.add(value for value in values if len(value) >= SHORTEST_IN_REPLY)

    def add(self, values: Iterable[str]) -> None:
        # Longest first, since one secret may contain another.
        self._values = sorted({*self._values, *values}, key=len, reverse=True)

    def message(self, text: str) -> str:
        """One short printable line. It is cut last, so that no half of a key is left."""
        for value in self._values:
            if len(value) >= SHORTEST_IN_MESSAGE:
                text = re.sub("".join(map(_spellings, value)), HIDDEN, text)
        line = " ".join(_storable(text).split())
        if len(line) > MESSAGE_LENGTH:
            line = line[:MESSAGE_LENGTH] + "…"
        return "".join(filter(str.isprintable, line))

    def reply(self, reply: Reply) -> Reply:
        text = reply.text and self._hide(reply.text)
        reasoning = reply.reasoning and self._hide(reply.reasoning)
        detail = reply.detail
        if detail:
            failed = reply.stop == "failed"
            detail = self.message(detail) if failed else self._hide(detail)
        calls = tuple(ToolCall(*map(self._hide, astuple(call))) for call in reply.tool_calls)
        if not calls and (text, reasoning, detail) == (reply.text, reply.reasoning, reply.detail):
            return reply
        return replace(reply, text=text, reasoning=reasoning, detail=detail, tool_calls=calls)

    def _hide(self, text: str) -> str:
        for value in self._values:
            if len(value) >= SHORTEST_IN_REPLY:
                text = text.replace(value, HIDDEN)
        return _storable(text)


def _spellings(character: str) -> str:
    """An error may quote the URL, and each library on its way escapes other characters of it."""
    if character.isascii() and character.isalnum():
        return character
    forms = []
    for each in " +" if character in " +" else character:
        escaped = "".join(f"%(?:25)?{byte:02x}" for byte in each.encode(errors="replace"))
        forms += [f"(?i:{escaped})", re.escape(each)]
    return f"(?:{'|'.join(forms)})"


def _storable(text: str) -> str:
    # A reply cut inside an emoji ends in half a surrogate pair, which no file can hold.
    return text if text.isascii() else text.encode(errors="replace").decode()
