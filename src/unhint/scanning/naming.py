"""Text that spells out a case's answer or group."""

import re
from collections.abc import Sequence

from unhint.scanning.predict import MAX_CLASSES
from unhint.scanning.words import phrase


def names_own(phrases: Sequence[str], answers: Sequence[str]) -> list[bool]:
    """For each text in `phrase` form, whether it has its own answer and, among labels, no other."""
    spelled = {answer: phrase(answer).strip() for answer in set(answers)}
    own = [spelled[answer] for answer in answers]
    if len(spelled) > MAX_CLASSES:
        return [bool(word) and f" {word} " in text for text, word in zip(phrases, own, strict=True)]
    # Longest first, so that `do not ship` does not name `ship`.
    longest_first = sorted(filter(None, spelled.values()), key=len, reverse=True)
    pattern = re.compile(f" ({'|'.join(map(re.escape, longest_first))})(?= )")
    return [set(pattern.findall(text)) == {word} for text, word in zip(phrases, own, strict=True)]
