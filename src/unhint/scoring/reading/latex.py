"""LaTeX as far as it only sets type. Nothing here works anything out."""

from collections.abc import Iterator
from typing import NamedTuple

from unhint.patterns import lazy_pattern

_BOX_OR_BRACE = lazy_pattern(r"\\(?:boxed|fbox) ?\{|\\.|[{}]")
_DELIMITED = lazy_pattern(r"(\$\$?)([^$]++)\1|\\[(\[](.+)\\[)\]]")
_STYLED = lazy_pattern(r"\\(?:text(?:bf|it|rm)?|math(?:bf|it|rm)|mbox) ?\{([^{}]*+)\}")
_REWRITES = (
    (lazy_pattern(r"\\(?:left|right|displaystyle)(?![a-z])|\\!"), ""),
    (lazy_pattern(r"\\[,;: ]|~(?<=\d~)"), " "),
    (lazy_pattern(r"\\([$%])"), r"\1"),
    (lazy_pattern(r"\{,\}"), ","),
    (lazy_pattern(r"\^\{?\\circ\}?"), "°"),
    (lazy_pattern(r"\\[dt]frac"), r"\\frac"),
    (lazy_pattern(r"\\frac ?(\d)(\d)"), r"\\frac{\1}{\2}"),
    (lazy_pattern(r"(\\sqrt|\^) ?(\w)(?!\w)"), r"\1{\2}"),
)


class Box(NamedTuple):
    start: int
    end: int
    content: str


def boxes(text: str) -> Iterator[Box]:
    """Each outermost `\\boxed{...}`."""
    if "box" not in text:
        return
    opening, depth = None, 0
    for token in _BOX_OR_BRACE.finditer(text):
        opens = token[0].endswith("{") and token[0] != r"\{"
        if opening is None:
            opening, depth = (token if opens and token[0] != "{" else None), 1
        elif (depth := depth + opens - (token[0] == "}")) == 0:
            yield Box(opening.start(), token.end(), text[opening.end() : token.start()])
            opening = None


def without_typesetting(text: str) -> str:
    """The same for `$\\dfrac12$` and `\\frac{1}{2}`."""
    if delimited := _DELIMITED.fullmatch(text):
        text = delimited[2] or delimited[3]
    if "\\" in text or "{" in text or "^" in text:
        text = _STYLED.sub(r"\1", text)
        for pattern, replacement in _REWRITES:
            text = pattern.sub(replacement, text)
    return " ".join(text.split())
