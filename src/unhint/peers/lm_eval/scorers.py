"""lm-eval's exact match, with its filters, and its multiple-choice accuracy."""

import string
from typing import Literal

from pydantic import Field

from unhint.core import Fields, Reply
from unhint.scoring.builtin import Builtin, targets_of
from unhint.scoring.spec import Spec
from unhint.scoring.text import find_matches


class Filter(Spec):
    # The last is no filter of lm-eval's, but what its backends do under `think_end_token`.
    function: Literal[
        "take_first",
        "remove_whitespace",
        "lowercase",
        "uppercase",
        "regex",
        "map",
        "think_end",
    ]
    think_end_token: str = "</think>"
    until: tuple[str, ...] = ()
    regex_pattern: str = r"#### (\-?[0-9\.\,]+)"
    group_select: int = 0
    fallback: str = "[invalid]"
    mapping_dict: dict[str, str] = Field(default_factory=dict)
    default_value: str | None = None

    def apply(self, text: str) -> str:
        match self.function:
            case "take_first":
                return text
            case "remove_whitespace":
                return text.strip()
            case "lowercase":
                return text.lower()
            case "uppercase":
                return text.upper()
            case "map":
                return self.mapping_dict.get(text, str(self.default_value))
            case "regex":
                return self._extract(text)
            case "think_end":
                text = text.split(self.think_end_token)[-1].lstrip()
                for stop in filter(None, self.until):
                    text = text.partition(stop)[0]
                return text

    def _extract(self, text: str) -> str:
        matches = find_matches(self.regex_pattern, text, every=True)
        if not -len(matches) <= self.group_select < len(matches):
            return self.fallback
        chosen = matches[self.group_select]
        groups = chosen.groups("") or (chosen[0],)
        return next(filter(None, groups), self.fallback if len(groups) > 1 else "").strip()


class ExactMatch(Builtin):
    filters: tuple[Filter, ...] = ()
    regexes_to_ignore: tuple[str, ...] = ()
    ignore_case: bool = False
    ignore_punctuation: bool = False
    ignore_numbers: bool = False

    def score(self, reply: Reply, fields: Fields) -> bool:
        text = reply.text or ""
        for step in self.filters:
            text = step.apply(text)
        return self._compared(text) in map(self._compared, targets_of(fields))

    def _compared(self, text: str) -> str:
        for pattern in self.regexes_to_ignore:
            cuts = [edge for hit in find_matches(pattern, text, every=True) for edge in hit.span()]
            edges = [0, *cuts, len(text)]
            text = "".join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))
        ignored = string.punctuation * self.ignore_punctuation + string.digits * self.ignore_numbers
        return (text.lower() if self.ignore_case else text).translate(
            str.maketrans("", "", ignored)
        )


class Accuracy(Builtin):
    per: Literal["choice", "character", "byte"] = "choice"  # acc, acc_norm, acc_bytes
    delimiter: str = " "  # it starts each continuation, but is no part of the choice

    def score(self, reply: Reply, fields: Fields) -> bool:
        weights = {
            continuation.removeprefix(self.delimiter): log_probability
            for continuation, log_probability in (reply.log_probabilities or {}).items()
        }
        best = max(weights, key=lambda choice: weights[choice] / self._size(choice), default=None)
        return best in targets_of(fields)

    def _size(self, choice: str) -> int:
        return {"choice": 1, "character": len(choice), "byte": len(choice.encode())}[self.per] or 1


BUILTINS: dict[str, type[Builtin]] = {"exact_match": ExactMatch, "acc": Accuracy}
