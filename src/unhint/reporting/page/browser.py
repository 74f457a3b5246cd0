"""The case browser's data: a small index, and prompts and replies in compressed chunks.

The page unpacks a chunk only when one of its cases is opened or searched.
"""

import base64
import gzip
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import orjson
from markupsafe import Markup

from unhint.analysis.counting.scores import ScoredRun
from unhint.core import BASELINE, Reply, Request, TrialKey
from unhint.reporting.content.effects import sides
from unhint.reporting.pairings import Pairing, pairings, trials_of
from unhint.reporting.word_diff import by_word, changes
from unhint.reporting.wording import listed, shorten, visible
from unhint.results.effects import Effect
from unhint.results.figures import mean
from unhint.store.run import Run

CHUNK_SIZE = 250
_MARKS: dict[float | None, str] = {1: "P", 0: "F", None: "-"}


@dataclass(frozen=True)
class Browser:
    index: Markup
    chunks: Iterator[Markup]


def browser(scored: ScoredRun, effects: Sequence[Effect]) -> Browser | None:
    run = scored.run
    ranks = {
        Pairing(effect.model, (effect.arms.with_, effect.arms.without)): rank
        for rank, effect in reversed(list(enumerate(effects)))
    }
    paired = sorted(pairings(run), key=lambda pairing: ranks.get(pairing, len(effects)))
    if not paired:
        return None
    paired += _unpaired(run, paired)
    trial_columns = dict.fromkeys((each.model, arm) for each in paired for arm in each.arms)
    columns = {column: number for number, column in enumerate(trial_columns)}
    asked = {key.case for key in run.trials if (key.model, key.arm) in columns}
    cases = [case for case in run.cases if case in asked]
    index = _Index(scored, cases, effects).of(paired, columns)
    return Browser(_packed(index), _chunks(scored, cases, paired, columns))


def _unpaired(run: Run, paired: Sequence[Pairing]) -> list[Pairing]:
    """The unedited arm by itself, where it has cases that no pairing shows."""
    shown = {(each.model, keys[0].case) for each in paired for keys in trials_of(run, each)}
    unedited = (key for key in run.trials if key.arm == BASELINE)
    models = dict.fromkeys(key.model for key in unedited if (key.model, key.case) not in shown)
    return [Pairing(model, (BASELINE,)) for model in models]


def _packed(value: Any) -> Markup:
    compressed = gzip.compress(orjson.dumps(value), compresslevel=3, mtime=0)
    return Markup(base64.b64encode(compressed).decode())


class _Index:
    def __init__(self, scored: ScoredRun, cases: Sequence[str], effects: Sequence[Effect]) -> None:
        self._run = scored.run
        self._scored = scored
        self._positions = {case: position for position, case in enumerate(cases)}
        self._metrics = list(scored.run.manifest.scoring.metrics)
        self._groups = sorted(set(self._scored.groups.values()))
        self._masked = [each for each in effects if each.finding == "masked" and not each.slice]
        self._sides = {(each.arms.with_, each.arms.without): sides(each) for each in effects}
        self._metric = effects[0].metric if effects else self._metrics[0]
        self._answers: dict[str, int] = {}

    def of(self, paired: Sequence[Pairing], columns: dict[tuple[str, str], int]) -> dict[str, Any]:
        views = [self._view(pairing, columns) for pairing in paired]
        numbers = {group: number for number, group in enumerate(self._groups)}
        return {
            "chunkSize": CHUNK_SIZE,
            "repeats": self._run.manifest.repeats,
            "metrics": [visible(metric) for metric in self._metrics],
            "metric": self._metrics.index(self._metric),
            "unrun": len(self._run.cases) + self._run.manifest.left_out - len(self._positions),
            "cases": [visible(case) for case in self._positions],
            "groups": [visible(group) for group in self._groups],
            "groupOf": [numbers.get(self._scored.groups.get(one, "")) for one in self._positions],
            "answers": [visible(shorten(answer)) for answer in self._answers],
            "views": views,
        }

    def _view(self, pairing: Pairing, columns: dict[tuple[str, str], int]) -> dict[str, Any]:
        named = [arm for arm in pairing.arms if arm != BASELINE]
        titles: Sequence[str] = ["as written" if arm == BASELINE else arm for arm in pairing.arms]
        name = " against ".join(named) or "as written"
        if len(pairing.arms) == 1:
            titles = ["answer"]
        else:
            titles = self._sides.get((pairing.arms[0], pairing.arms[1]), titles)
        return {
            "name": visible(f"{name} · {pairing.model}"),
            "titles": [visible(title) for title in titles],
            "prompt": visible(pairing.arms[0]),
            "diff": _diff_key(pairing.arms),
            "columns": [columns[pairing.model, arm] for arm in pairing.arms],
            "masked": [self._masked_groups(pairing, metric) for metric in self._metrics],
            "rows": [
                [self._positions[keys[0].case], keys[0].repeat, *map(self._side, keys)]
                for keys in trials_of(self._run, pairing)
            ],
        }

    def _masked_groups(self, pairing: Pairing, metric: str) -> list[int | None]:
        groups = {
            effect.group
            for effect in self._masked
            if (effect.model, effect.metric) == (pairing.model, metric)
            and (effect.arms.with_, effect.arms.without) == pairing.arms
        }
        # All cases together are masked by any group that is, so a group's own finding comes first.
        named: list[int | None] = [at for at, group in enumerate(self._groups) if group in groups]
        return named or ([None, *range(len(self._groups))] if None in groups else [])

    def _side(self, key: TrialKey) -> tuple[int, list[str]] | None:
        if (score := self._scored.score(*key)) is None:
            return None
        answer = score.answer
        if answer.outcome == "answered":
            shown = answer.value or ""
            marks = [self._mark(metric, score.scores.get(metric)) for metric in self._metrics]
        else:
            shown, marks = f"({answer.outcome})", ["U"] * len(self._metrics)
        return self._answers.setdefault(shown, len(self._answers)), marks

    def _mark(self, metric: str, score: float | None) -> str:
        scale = self._run.manifest.scoring.metrics[metric].scale
        return mean(score, scale) if scale and score is not None else _MARKS[score]


def _diff_key(arms: tuple[str, ...]) -> str:
    return visible("\n".join(arms))


def _chunks(
    scored: ScoredRun,
    cases: Sequence[str],
    paired: Sequence[Pairing],
    columns: dict[tuple[str, str], int],
) -> Iterator[Markup]:
    arms = list(dict.fromkeys(pairing.arms for pairing in paired))
    wanted = {arm for each in arms for arm in each}
    texts: dict[str, dict[str, str]] = {case: {} for case in cases}
    for arm, case, request in scored.run.requests:
        if arm in wanted and case in texts:
            texts[case][arm] = _transcript(request)

    def details(case: str) -> dict[str, Any]:
        return {
            **_prompts(texts.pop(case), arms),
            "replies": _replies(scored.run, case, columns),
            "passing": _passing(scored, case),
        }

    for first in range(0, len(cases), CHUNK_SIZE):
        yield _packed([details(case) for case in cases[first : first + CHUNK_SIZE]])


def _prompts(texts: dict[str, str], paired: Sequence[tuple[str, ...]]) -> dict[str, Any]:
    """The whole prompt in a pairing's first arm, and only what changes in its second."""
    return {
        "prompts": {visible(arms[0]): texts[arms[0]] for arms in paired if arms[0] in texts},
        "changes": {
            _diff_key(arms): _line_changes(*(texts[arm] for arm in arms))
            for arms in paired
            if len(arms) == 2 and texts.keys() >= set(arms)
        },
    }


def _transcript(request: Request) -> str:
    if len(request.messages) == 1:
        return visible(request.messages[0].content)
    return visible("\n\n".join(f"[{each.title}]\n{each.content}" for each in request.messages))


def _line_changes(before: str, after: str) -> list[Any]:
    """Lines that were reworded come with their stretches, for the page to mark the words."""
    lines = before.split("\n")
    return [
        (start, end, added, list(by_word("\n".join(lines[start:end]), "\n".join(added))))
        if added and end > start
        else (start, end, added)
        for start, end, added in changes(lines, after.split("\n"))
    ]


def _passing(scored: ScoredRun, case: str) -> list[str]:
    """For each metric, the answers that would pass, where it names any."""
    scorer, fields = scored.scorer, scored.run.cases[case]
    rights = (
        scorer.right_answers(metric, fields) if scorer.applies(metric, fields) else None
        for metric in scorer.scoring.metrics
    )
    return [visible(listed(sorted(right or ()))) for right in rights]


def _replies(run: Run, case: str, columns: dict[tuple[str, str], int]) -> dict[str, list[str]]:
    return {
        f"{number}/{repeat}": [
            visible(text or "")
            for text in (trial.reply.said, _remark(trial.reply), trial.reply.reasoning)
        ]
        for (model, arm), number in columns.items()
        for repeat in range(run.manifest.repeats)
        if (trial := run.trials.get(TrialKey(model, arm, case, repeat)))
    }


def _remark(reply: Reply) -> str:
    if reply.stop != "complete":
        return ": ".join(filter(None, (reply.stop, reply.detail)))
    if reply.log_probabilities:
        weighed = sorted(reply.log_probabilities.items(), key=lambda item: -item[1])
        return "Log-probabilities: " + ", ".join(f"{name} {value:.2f}" for name, value in weighed)
    return "" if reply.said else "The reply was empty."
