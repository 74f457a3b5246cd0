"""Whether the score survives without what the task needs, and whether it follows a cue."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean

from unhint.analysis.counting.chance import Kept, constant_score, lead_over, matters, random_score
from unhint.analysis.counting.estimates import or_failed, tally
from unhint.analysis.counting.samples import Cell
from unhint.analysis.findings import Judgement
from unhint.analysis.thresholds import CEILING, FEWEST_CASES, GLANCE, LOOK, SLICE_FALL, SUSPICIOUS
from unhint.auditing.inventory.parts import PromptPart, without
from unhint.auditing.screen import Screen
from unhint.auditing.search import Search
from unhint.core import BASELINE, Arm, Operation
from unhint.experiment.shuffle.question import all_but_options
from unhint.prompt.blocks.names import resolve_name
from unhint.sources.options import options_of, right_options
from unhint.store.run import Comparison, Order, Test

Chance = Callable[[str, Sequence[str]], float | None]  # of a metric, on some cases

SHUFFLED = Arm("shuffled options", Operation.SHUFFLE)
_QUESTION = "all but the options"
_MOST_FIGURES = 4
_MOST_GIVEAWAYS = 8


class Shortcuts:
    """One model's tests. All were planned before its first call."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._confirmer = search.confirmer
        self._waves = search.waves
        self._inventory = search.inventory
        self._manifest = manifest = search.waves.manifest
        self._metrics = list(manifest.scoring.metrics)
        self._pool = [case.id for case in self._inventory.cases]
        self._sides = list(self._inventory.cue_sides())
        is_whole = not (manifest.stop_early or (manifest.audit and manifest.audit.thinned_to))
        self._order = Order.ALL if is_whole else Order.FORWARDS

    def run(self) -> None:
        """Spends."""
        inventory = self._inventory
        evidence = [*inventory.parts.evidence]
        evidence += dict.fromkeys(
            part
            for each in self._search.named
            if each.reading == "undeclared"
            for part in each.parts
        )
        prompts = [case.prompt for case in inventory.suite.cases]
        needs = {resolve_name(prompts, name) for name in inventory.suite.needs}
        drops = [[part] for part in evidence if part.name in needs]
        # Two outputs to judge are no multiple choice: they may well show what was asked. But where
        # length is nearly always right, no case can show a judge following it against the truth.
        is_pair = len(inventory.suite.options) == 2 and not any(
            len(wrong) < FEWEST_CASES and len(right) >= CEILING * len(self._pool)
            for index, right, wrong in self._sides
            if inventory.cues.records[index].kind == "length"
        )
        together = evidence + list(inventory.parts.options) * is_pair
        # A hint would explain a score without the evidence, which is then only a figure.
        has_hint = any(each.reading == "hint" for each in self._search.named)
        drops += [together] if together and together not in drops and not has_hint else []
        tests = len(drops) + inventory.has_options
        for parts in drops:
            self._needed(parts, tests)
        others = [part for part in evidence if [part] not in drops and self._manifest.evidence]
        if len(others) <= _MOST_FIGURES:
            for part in others:
                self._figure([part])
        elif has_hint:
            self._figure(others)
        if inventory.has_options:
            self._shuffle()
        if inventory.has_options and not is_pair:
            self._options_alone(tests)
        for index, right, wrong in self._sides:
            self._cue(index, "right", right)
            self._cue(index, "wrong", wrong)

    def _needed(self, parts: Sequence[PromptPart], tests: int) -> None:
        dropping = self._confirmer.dropping(parts, test=Test.NEED, role="evidence")
        if self._search.obstacle(dropping):
            self._inventory.exempt(parts)
        else:
            survives = self._survives(dropping, tests, partial(constant_score, self._waves.scored))
            self._giveaways(parts, survives)

    def _survives(self, dropping: Comparison, tests: int, chance_of: Chance) -> bool:
        """Whether the score does: in the suite, or else where a cue points right."""
        scored, alpha, margin = self._waves.scored, self._manifest.alpha, self._manifest.margin
        scopes: list[str | None] = [None]
        scopes += (
            self._inventory.scope(right, {"cue": index, "points": "right"})
            for index, right, _ in self._sides
            if FEWEST_CASES <= len(right) < CEILING * len(self._pool)
        )
        survives = False
        for metric in self._metrics:
            for scope in scopes:
                chance = chance_of(metric, scored.scopes[scope].cases if scope else self._pool)
                if scope and (survives or chance is None or chance >= CEILING):
                    continue
                lead = self._confirmer.planned(metric, scope, tests * len(scopes), chance=chance)
                test = dropping.model_copy(update={"lead": lead, "order": self._order})
                found = self._waves.until(test, partial(self._is_known, chance), most=LOOK)
                survives |= found.finding == "shortcut"
                # With no evidence declared, these blocks have their findings already.
                is_new = self._manifest.evidence or dropping.blocks == (_QUESTION,)
                is_fault = found.finding == "shortcut" or found.doubt == "points_to_shortcut"
                is_shown = is_fault or (is_new and not scope)
                (self._search.findings if is_shown else self._confirmer.steps).append(test)
                if not (scope or survives or matters(found.sample, margin, alpha)):
                    self._on_rarer_answers(test, metric)
        return survives

    def _is_known(self, chance: float | None, judgement: Judgement) -> bool:
        alpha, margin, sample = self._manifest.alpha, self._manifest.margin, judgement.sample
        has_looked = len(sample.clusters) >= 2 * GLANCE
        if chance is None or chance >= CEILING:
            return has_looked or matters(sample, margin, alpha)
        over_chance, halves = Kept.of(sample, chance, alpha)
        if halves.drop >= 0:
            return halves.p <= SUSPICIOUS / 2 and judgement.finding == "shortcut"
        is_nearer_chance = over_chance.drop < -halves.drop and matters(sample, margin, alpha)
        is_ruled_out = is_nearer_chance or halves.p <= SUSPICIOUS / 2
        return is_ruled_out and (has_looked or judgement.finding == "carries")

    def _on_rarer_answers(self, test: Comparison, metric: str) -> None:
        """Where one answer is nearly always right, evidence shows its worth only on the others."""
        rights = sorted(self._waves.rights.cases_by_answer.items(), key=lambda each: -len(each[1]))
        for right, cases in rights[:_MOST_FIGURES] if len(rights) > 1 else ():
            scope = self._inventory.scope(cases, {"gold": " or ".join(sorted(right))})
            lead = self._confirmer.planned(metric, scope, _MOST_FIGURES * len(rights))
            settings = {"lead": lead, "test": Test.FIGURE, "order": Order.FORWARDS}
            figure = test.model_copy(update=settings)
            found = self._waves.until(figure, partial(self._is_known, None))
            if matters(found.sample, self._manifest.margin, self._manifest.alpha):
                self._search.findings.append(figure)
                return
            self._confirmer.steps.append(figure)

    def _giveaways(self, needed: Sequence[PromptPart], survives: bool) -> None:
        """A sentence with which the score survives the loss of a needed block, and else not."""
        inventory, search, model = self._inventory, self._search, self._confirmer.model
        named = {
            part.name for each in search.named if each.reading == "hint" for part in each.parts
        }
        found = [
            part
            for block in inventory.evidence
            if block not in needed
            for part in inventory.sentences_in(block).giveaways(only_with_answers=not survives)
            if part.name not in named and not inventory.is_accepted(part)
        ]
        for part in found[:_MOST_GIVEAWAYS]:
            both = self._confirmer.dropping([part], needed)
            scope = inventory.own_scope(part)
            for metric in () if search.obstacle(both) else self._metrics:
                cell = Cell(model, BASELINE, both.with_arm, metric, None, scope, Order.FORWARDS)
                kept = tally(self._waves.extend(cell, GLANCE), self._manifest.alpha, or_failed)
                cell = cell._replace(with_arm=both.with_arm, without_arm=both.without_arm)
                suspicions = Screen(self._waves, both).glance(cell, SLICE_FALL / 2)
                if 2 * kept.without >= kept.with_ > 0 and search.first(suspicions, [part], needed):
                    break

    def _figure(self, parts: Sequence[PromptPart]) -> None:
        lead = self._confirmer.planned(self._metrics[0], None, _MOST_FIGURES)
        test = self._confirmer.dropping(
            parts, test=Test.FIGURE, role="evidence", lead=lead, order=self._order
        )
        if self._search.obstacle(test):
            self._inventory.exempt(parts)
        else:
            self._waves.until(test, lambda each: each.finding == "carries", most=GLANCE)
            self._search.findings.append(test)

    def _shuffle(self) -> None:
        names = tuple(part.name for part in self._inventory.parts.options)

        def is_known(each: Judgement) -> bool:
            if each.finding == "shortcut":
                return each.tally.interval[0] >= self._manifest.margin / 2
            return each.inside_margin or (
                each.doubt == "unanswered" and self._waves.is_settled(each)
            )

        for metric in self._metrics:
            test = Comparison(
                model=self._confirmer.model,
                blocks=names or ("options",),
                without_arm=self._waves.experiment.add(SHUFFLED),
                role="evidence",
                parts=names,
                test=Test.SHUFFLE,
                grouped=False,
                lead=self._confirmer.planned(metric, None, 1),
            )
            self._waves.until(test, is_known)
            self._search.findings.append(test)

    def _options_alone(self, tests: int) -> None:
        suite = self._inventory.suite
        own = {
            case.id: rest
            for case in self._inventory.cases
            if (rest := all_but_options(suite, case))
        }
        question = [PromptPart(_QUESTION, _QUESTION, "evidence", own=own)]
        alone = replace(SHUFFLED, name="the options alone, shuffled", beside=without(question))
        arm = self._waves.experiment.add(alone)
        dropping = self._confirmer.dropping(question, test=Test.NEED, without_arm=arm)
        if own and not self._search.obstacle(dropping):
            self._survives(dropping, tests, self._random_option)

    def _random_option(self, metric: str, cases: Sequence[str]) -> float | None:
        suite, scored = self._inventory.suite, self._waves.scored
        if suite.scoring.metrics[metric].scale:  # a wrong option may get credit
            return constant_score(scored, metric, cases)
        shares = [
            len(right_options(options, right)) / len(options)
            for case in cases
            if (right := scored.right_answers(metric, case))
            and (options := options_of(suite, suite.by_id[case]))
        ]
        return fmean(shares) if any(shares) else None

    def _cue(self, index: int, points: str, cases: frozenset[str]) -> None:
        """The unedited score on one side of a cue."""
        if len(cases) < FEWEST_CASES:
            return
        scope = self._inventory.scope(cases, {"cue": index, "points": points})
        drawn, metric = self._waves.scored.scopes[scope].cases, self._metrics[0]
        chance = self._random_option(metric, drawn) or random_score(
            self._waves.scored, metric, drawn
        )
        if chance is None:
            return
        test = Comparison(
            model=self._confirmer.model,
            blocks=self._inventory.cues.records[index].blocks,
            without_arm=BASELINE,
            role="evidence",
            test=Test.CUE,
            grouped=False,
            lead=self._confirmer.planned(metric, scope, len(self._sides), chance=chance),
            order=self._order,
        )

        def is_known(each: Judgement) -> bool:
            is_below = lead_over(each.sample, chance, self._manifest.alpha).drop < 0
            is_open = points == "wrong" and is_below and each.finding == "undecided"
            return len(each.sample.clusters) >= 1.5 * GLANCE and not is_open

        self._waves.until(test, is_known, most=LOOK)
        self._search.findings.append(test)
