"""Whether a table's first line names its columns, or is a case."""

from collections.abc import Sequence
from pathlib import Path

from unhint.authoring.drafting import vocabulary
from unhint.authoring.drafting.columns import FIGURE, Column
from unhint.authoring.drafting.vocabulary import has_any
from unhint.core import as_text
from unhint.errors import InputError

NAME_WORDS = 4
KNOWN = vocabulary.QUESTION + vocabulary.ID + vocabulary.TRUTH + vocabulary.ANSWER


def header_doubts(path: Path, columns: Sequence[Column]) -> tuple[str, ...]:
    """Raises InputError where it is a case, and asks where it may be one."""
    names = [column for column in columns if not _is_like_its_cells(column)]
    if any(has_any(column.words, KNOWN) for column in names):
        return ()
    line = ", ".join(repr(column.name[:40]) for column in columns[:10])
    if len(names) < len(columns):
        raise InputError(
            f"{path}: the file seems to have no header, since its first line reads like a case "
            f"({line}); add a line that names the columns, such as question,answer"
        )
    return (f"Is the first line a header? It was taken for one, and is no case: {line}.",)


def _is_like_its_cells(column: Column) -> bool:
    name = column.name
    is_sentence = len(name.split()) > NAME_WORDS or name.endswith(tuple("?.!？。"))
    return is_sentence or bool(FIGURE.fullmatch(name)) or name in map(as_text, column.items)
