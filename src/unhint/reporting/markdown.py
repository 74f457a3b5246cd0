"""A result as a comment on a pull request, or a CI job's summary."""

import re
from collections.abc import Iterable

from unhint.reporting.content import describe
from unhint.reporting.document import Bullets, Paragraph, Part, Table, Text, Verbatim
from unhint.reporting.wording import visible
from unhint.results.base import Result

_PUNCTUATION = re.compile(r"[\\`*\[\]<>|~&$#!]|(?<![^\W_])_|_(?![^\W_])")
# A code host finds links, mentions, references and emoji after it has undone backslash escapes.
# Only a code span is left alone.
_LIVE_WORD = re.compile(r"@\S|://|www\.|#\d|GH-\d|:[\w+-]+:", re.IGNORECASE)
_BLOCK_START = re.compile(r"^(\d*)([-+=.)])(?=[-=]|\s|$)")


def summary(result: Result) -> str:
    document = describe(result)
    title = " · ".join(filter(None, (document[0].title, f"unhint {result.command}")))
    blocks = [f"### {_escape(title)}"]
    for section in document:
        if section.title and section is not document[0]:
            blocks.append(f"#### {_escape(section.title)}")
        blocks.extend(map(_part, section.parts))
    return "\n\n".join(blocks) + "\n"


def _part(part: Part) -> str:
    match part:
        case Paragraph():
            return ("> " if part.indented else "") + _line(part.pieces)
        case Bullets():
            return "\n".join(f"- {_line([Text(item)])}" for item in part.items)
        case Verbatim():
            fence = _fence(part.text, 3)
            return f"{fence}{'diff' if part.is_diff else 'text'}\n{visible(part.text)}\n{fence}"
        case Table():
            lines = [
                [_escape(column.title) for column in part.columns],
                ["--:" if column.numeric else ":--" for column in part.columns],
                *([_piece(cell) for cell in row] for row in part.rows),
            ]
            return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _line(pieces: Iterable[Text]) -> str:
    return _BLOCK_START.sub(r"\1\\\2", " ".join(filter(None, map(_piece, pieces))))


def _piece(piece: Text) -> str:
    text = _escape(piece.text)
    return f"**{text}**" if text and piece.tone in ("strong", "bad", "warn") else text


def _escape(text: str) -> str:
    return " ".join(map(_word, visible(text).split()))


def _word(word: str) -> str:
    if not _LIVE_WORD.search(word):
        return _PUNCTUATION.sub(r"\\\g<0>", word)
    # A bar would end a table's cell even inside a code span.
    return "\\|".join(_code(piece) if piece else "" for piece in word.split("|"))


def _code(text: str) -> str:
    fence, gap = _fence(text, 1), " " if "`" in text else ""
    return f"{fence}{gap}{text}{gap}{fence}"


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
