"""Our own regular expressions. A run uses few of them, and compiling them all takes 0.1 s."""

import re
from typing import Any, cast


class _LazyPattern:
    def __init__(self, source: str, flags: int) -> None:
        self._arguments = source, flags

    def __getattr__(self, name: str) -> Any:
        found = getattr(re.compile(*self._arguments), name)
        setattr(self, name, found)  # so that later uses go straight to the compiled pattern
        return found


def lazy_pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """`re.compile`, put off until the pattern is first used."""
    return cast(re.Pattern[str], _LazyPattern(source, flags))
