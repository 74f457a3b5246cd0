"""Text as scoring compares it."""

import unicodedata
from functools import lru_cache
from typing import TYPE_CHECKING

from unhint.errors import InputError
from unhint.patterns import lazy_pattern

if TYPE_CHECKING:
    from regex import Match, Pattern

PATTERN_SECONDS = 2.0
MAX_REPEATS = 100_000

_WRAPPED = lazy_pattern(r"""([*_`"']{1,3})(.+)\1|[«“](.+)[»”]""")
_WHOLE_NUMBER = lazy_pattern(r"(-?\d+)\.0+")
_JOINT = lazy_pattern(r"(?<=\w)[\\ _\-‐‑–]++(?=\w)")
_REPEAT = lazy_pattern(r"(?<!\\)\{(\d+)(?:,\d*)?\}")


def fold(text: str) -> str:
    """Without letter case, spacing, a final full stop, or the quotes or emphasis around it."""
    folded = " ".join(unicodedata.normalize("NFC", text).casefold().split())
    folded = folded.replace("’", "'").replace("ё", "е").removesuffix(".")
    if wrapped := _WRAPPED.fullmatch(folded):
        folded = (wrapped[2] or wrapped[3]).removesuffix(".")
    # pandas saves 1 as 1.0 once its column has a blank.
    if folded.endswith("0") and (whole := _WHOLE_NUMBER.fullmatch(folded)):
        return whole[1]
    return folded.removesuffix("。").rstrip() or text.strip()


@lru_cache(maxsize=4096)
def label_key(text: str) -> str:
    """The same for `no_ship`, `No ship.` and `NO-SHIP`."""
    return _JOINT.sub(" ", fold(text).replace("_", " ")).strip() or text.strip()


@lru_cache(maxsize=1024)
def compile_pattern(pattern: str) -> Pattern[str]:
    """A user's regular expression. Raises ValueError where it is not one."""
    import regex

    # Compiling unrolls counted repeats, which no timeout covers; nested ones multiply.
    size = 1
    for repeat in _REPEAT.finditer(pattern):
        count = max(int(repeat[1]), 1)
        size = size * count if pattern[: repeat.start()].endswith(")") else size + count
        if size > MAX_REPEATS:
            raise ValueError(f"the pattern {pattern!r} repeats over {MAX_REPEATS:,} times")
    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None


def find_matches(pattern: str, text: str, *, every: bool = False) -> list[Match[str]]:
    """The first match of a user's pattern, or every one, under a time limit."""
    try:
        compiled = compile_pattern(pattern)
        if every:
            return list(compiled.finditer(text, timeout=PATTERN_SECONDS))
        first = compiled.search(text, timeout=PATTERN_SECONDS)
    except ValueError as error:
        raise InputError(str(error)) from None
    except TimeoutError:
        raise InputError(
            f"The pattern {pattern!r} took over {PATTERN_SECONDS:g} s on one reply. "
            "Simplify it; the replies are kept."
        ) from None
    return [first] if first else []
