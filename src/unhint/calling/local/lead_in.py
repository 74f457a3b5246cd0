"""What a reply says before its label, and the ways the label may then be spelled."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from unhint.core import PLAIN_TEXT, Request

_ASKS = r"\b(?:answer|reply|respond|response|return|output)\b"


@dataclass(frozen=True, slots=True)
class LeadIn:
    text: str  # never ends in a space, which tokenizers attach to the word that follows
    gaps: tuple[str, ...]  # what may stand between the text and the label
    any_case: bool = True  # false where examples show that labels are written exactly as given

    def spellings(self, label: str) -> list[str]:
        forms = [label]
        if self.any_case:
            forms += [label[:1].upper() + label[1:], label.lower(), label.upper()]
        return [gap + form for gap in self.gaps for form in dict.fromkeys(forms)]

    def reply(self, label: str) -> str:
        closing = ""
        if tag := re.search(r"<(\w+)>\Z", self.text):
            closing = f"</{tag[1]}>"
        elif self.text.endswith('"'):
            closing = '"' + "}" * (self.text.count("{") - self.text.count("}"))
        return (self.text + self.gaps[0] + label + closing).strip()


def find_lead_in(request: Request) -> LeadIn:
    last = request.messages[-1]
    shown = _from_examples(request)
    if last.role == "assistant":
        return shown if shown and shown.text == last.content.rstrip(" ") else _after(last.content)
    if last.role == PLAIN_TEXT:
        return _after_plain_text(request)
    return shown or _after(_from_field(request))


def _after(text: str) -> LeadIn:
    return LeadIn(text.rstrip(" "), _gaps(text))


def _gaps(before: str) -> tuple[str, ...]:
    end = before[-1:]
    if end in ("", "\n", '"'):
        return ("",)
    return (" ",) if end in " :" else (" ", "")


def _after_plain_text(request: Request) -> LeadIn:
    prompt = request.messages[-1].content
    text = _from_field(request)
    # A completion prompt usually ends in a cue of its own.
    if text and not prompt.rstrip().endswith((":", '"')):
        return _after(text if prompt.endswith("\n") else "\n" + text)
    return LeadIn("", _gaps(prompt))


def _from_field(request: Request) -> str:
    field = request.answer_field
    if not field:
        return ""
    if _asks_for_json(request, field.rpartition(".")[2]):
        return "".join(f'{{"{key}": ' for key in field.split(".")) + '"'
    return f"{field[:1].upper()}{field[1:]}:"


def _asks_for_json(request: Request, field: str) -> bool:
    """A mere mention of JSON in a case's text must not give its two arms different lead-ins."""
    cue = re.compile(rf"{_ASKS}|{re.escape(field)}", re.IGNORECASE)
    return any(
        f'"{field}":' in line or ("json" in line.lower() and cue.search(line))
        for message in request.messages
        for line in message.content.splitlines()
    )


def _from_examples(request: Request) -> LeadIn | None:
    turns = [message.content for message in request.messages[:-1] if message.role == "assistant"]
    pattern = _any_label(request.labels)
    found = [match for turn in turns if (match := pattern.search(turn))]
    if not found:
        return None
    openings = {match.string[: match.start()] for match in found}
    if len(openings) > 1:
        # The examples reason first. Their last label is the answer, and its line the lead-in.
        found = [list(pattern.finditer(match.string))[-1] for match in found]
        openings = {match.string[: match.start()].rpartition("\n")[2] for match in found}
    if len(openings) > 1:
        return None
    (opening,) = openings
    # One turn alone may be conversation, or reasoning about its own case, and not a format.
    if len(found) == 1 and not re.fullmatch(r"(\W*\w+( \w+)?\W*[:：>]\W*)?", opening):
        return None
    text = opening.rstrip(" ")
    exact = all(match[0] in request.labels for match in found)
    return LeadIn(text, (opening[len(text) :],), any_case=not exact)


def _any_label(labels: Sequence[str]) -> re.Pattern[str]:
    longest_first = "|".join(map(re.escape, sorted(labels, key=len, reverse=True)))
    # A word before a colon is a key, such as "A:" or "Answer:", even where it is also a label.
    return re.compile(rf'(?<!\w)(?:{longest_first})(?!\w|"?:)', re.IGNORECASE)
