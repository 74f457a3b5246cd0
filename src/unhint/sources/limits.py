"""Limits on users' files, set well above real use."""

from typing import Any

from unhint.errors import InputError

MAX_FILE_BYTES = 1_000_000_000  # also once unpacked
MAX_SUITE_BYTES = 5_000_000  # also once its aliases are expanded
MAX_RENDERED_BYTES = 500_000_000  # for all cases together, or twice their file if that is more
MAX_IMAGE_BYTES = 20_000_000  # the most that a provider takes
MAX_ROWS = 2_000_000
MAX_CELLS = 50_000_000
MAX_COLUMNS = 20_000
MAX_FIELD_CHARACTERS = 10_000_000
MAX_DEPTH = 50


def refuse_over(amount: int, limit: int, unit: str, where: object) -> None:
    if amount > limit:
        raise InputError(f"{where}: over the limit of {limit:,} {unit}")


def check_value(value: Any, where: str, depth: int = 0) -> None:
    """Refuses a row that is nested too deeply, or holds text that is too long or unsendable."""
    if isinstance(value, str):
        refuse_over(len(value), MAX_FIELD_CHARACTERS, "characters in a field", where)
        if not value.isascii():
            try:
                value.encode()
            except UnicodeEncodeError as error:
                half = ascii(value[error.start])
                raise InputError(f"{where}: {half} is half of a Unicode character") from None
    elif isinstance(value, dict | list):
        refuse_over(depth, MAX_DEPTH, "levels of nesting", where)
        for item in value.values() if isinstance(value, dict) else value:
            if not (type(item) is str and item.isascii() and len(item) <= MAX_FIELD_CHARACTERS):
                check_value(item, where, depth + 1)
