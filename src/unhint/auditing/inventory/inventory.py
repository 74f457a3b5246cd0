"""What an audit knows before its first call: the parts, and the slices to look at."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache, cached_property

from unhint.analysis.counting.slices import smallest_slice
from unhint.analysis.thresholds import POOL
from unhint.auditing.inventory.parts import Parts, PromptPart
from unhint.auditing.inventory.recurring import Sentences
from unhint.auditing.waves import Waves
from unhint.core import Selector, SelectorKind
from unhint.experiment.operations import texts_of
from unhint.prompt.blocks.fields import plain_values
from unhint.prompt.blocks.find import selected
from unhint.prompt.blocks.roles import survey
from unhint.prompt.blocks.sentence_names import Wording, sentence_selector
from unhint.prompt.blocks.sentences import Sentence, sentences_of
from unhint.prompt.sentence_ends import split_sentences
from unhint.results.effects import Slice
from unhint.scanning.cues import find_cues
from unhint.store.run import PartRecord, Scope

_MOST_CUES = 3
_TELLING_LENGTH = 6  # a shorter text may stand in the template by chance


class Inventory:
    def __init__(self, waves: Waves, pool: Sequence[str], accepted: Collection[str]) -> None:
        suite = self.suite = waves.experiment.suite
        self._waves = waves
        self._accepted = accepted
        self.cases = [suite.by_id[case] for case in pool]
        blocks = survey([case.prompt for case in self.suite.cases], suite.evidence)
        self.parts = Parts.of(suite, self.cases, blocks, accepted)
        self.has_options = bool(waves.manifest.audit and waves.manifest.audit.random_option)
        records = self.parts.records(waves.rights.one_goes_with)
        self.records: dict[str, PartRecord] = {each.name: each for each in records}
        self.cues = find_cues(suite, waves.manifest.seed)
        self.sentences: dict[str, Sentences] = {}
        self._scopes = waves.scored.scopes
        self._names: dict[tuple[object, ...], str] = {}
        self._screened: dict[frozenset[str], str] = {}
        self._owners: dict[str, set[str]] = defaultdict(set)  # scope -> the blocks that define it
        self._smallest = smallest_slice(pool)
        self._add_slices()

    @property
    def evidence(self) -> list[PromptPart]:
        return [*self.parts.evidence, *filter(None, [self.parts.only_text])]

    def suspects_in(self, block: PromptPart) -> list[PromptPart]:
        """The sentences to test in a block that is, or has turned out to be, evidence."""
        if block.name in self._accepted:
            return []
        found = [each for each in self.sentences_in(block).suspects() if not self.is_accepted(each)]
        self.records |= {each.name: each.record() for each in found}
        return found

    def sentences_in(self, block: PromptPart) -> Sentences:
        if block.name not in self.sentences:
            self.sentences[block.name] = Sentences(
                block, self.cases, self.suite, self._waves.rights
            )
        return self.sentences[block.name]

    def is_accepted(self, part: PromptPart) -> bool:
        """Whether each of its sentences has been said to belong there."""
        named = [
            each
            for each in map(Selector.parse, self._accepted)
            if each.kind is SelectorKind.SENTENCE
        ]
        texts = (Wording.of(each).pieces[0] for own in part.own.values() for each in own)
        return (
            part.name in self._accepted
            or part.block in self._accepted
            or bool(
                named
                and part.own
                and all(any(Wording.of(n).matches(text) for n in named) for text in texts)
            )
        )

    def own_scope(self, part: PromptPart) -> str | None:
        """The cases that have the part, where most do not."""
        having = self.having(part)
        if 2 * len(having) > len(self.cases):
            return None
        where: Slice = {"has": part.name}
        if part.grounds:
            where = {"sentence": Selector.parse(part.name).text.strip()}
        return self.scope(having, where)

    def is_defined_by(self, scope: str | None, part: PromptPart) -> bool:
        return scope is not None and part.block in self._owners[scope]

    def having(self, part: PromptPart) -> Collection[str]:
        return part.own or self._texts.get(part.name) or [case.id for case in self.cases]

    def scope(self, cases: Collection[str], where: Slice | None, group: str | None = None) -> str:
        """Its name."""
        members = frozenset(cases)
        if (key := (members, repr(where), group)) not in self._names:
            drawn = [case.id for case in self.cases if case.id in members]
            size = round(len(drawn) * len(self.suite.cases) / len(self.cases))
            if len(drawn) < len(members):
                drawn = [case.id for case in self.suite.cases if case.id in members][:POOL]
                size = len(members)
            name = self._names[key] = str(len(self._scopes))
            self._scopes[name] = Scope(group=group, slice=where, size=size, cases=tuple(drawn))
        return self._names[key]

    def alike(self, blocks: Sequence[PromptPart], sentence: Sentence) -> PromptPart:
        """The same sentence, numbers aside, in each case whose blocks have it."""
        wording, own = Wording.of(sentence.pattern), {}
        for block in blocks:
            for case, text in self._texts[block.name].items():
                if wording.may_be_in(text):
                    prompt = self.suite.by_id[case].prompt
                    held = selected(prompt, block.selected(case))
                    found = (each for one in held for each in sentences_of(prompt, one))
                    if same := tuple(e.selector for e in found if e.pattern == sentence.pattern):
                        own[case] = same
        return PromptPart(str(sentence.pattern), blocks[0].block, "candidate", own=own)

    def in_other_cases(self, parts: Sequence[PromptPart]) -> dict[str, tuple[Selector, ...]]:
        """These sentences in the cases that the audit did not draw on."""
        drawn = {case.id for case in self.cases}
        others = [case for case in self.suite.cases if case.id not in drawn]
        found = (self.sentences[p.block].in_others(p, others) for p in parts if p.grounds and p.own)
        return {case: own for each in found for case, own in each.items()}

    def exempt(self, parts: Sequence[PromptPart]) -> None:
        self.records |= {part.name: part.record("no task is left without it.") for part in parts}

    def held_by(self, part: PromptPart) -> list[str]:
        """The cases whose own text stands in this part of the template."""
        first = next((case for case in self.cases if part.is_in(case)), None)
        template = " ".join(texts_of(first, part.selected(first.id)).values()) if first else ""
        template = " ".join(template.split())
        held = {
            case for text, cases in self._distinctive.items() if text in template for case in cases
        }
        return [case.id for case in self.cases if case.id in held]

    def cue_sides(self) -> Iterator[tuple[int, frozenset[str], frozenset[str]]]:
        """Not of the cues in a candidate, which is tested by dropping it."""
        candidates = {part.name for part in self.parts.droppable}
        unexpected = [
            at
            for at, cue in enumerate(self.cues.records)
            if not (cue.expected or candidates.intersection(cue.blocks))
        ]
        pool = {case.id for case in self.cases}
        for index in unexpected[:_MOST_CUES]:
            right, wrong = self.cues.sides(index)
            yield index, right & pool, wrong & pool

    @cached_property
    def _texts(self) -> dict[str, dict[str, str]]:
        """For each block that holds the cases' own text: case -> that text."""
        parts = (*self.parts.droppable, *self.evidence)
        blocks = [part for part in parts if part.role != "instruction"]
        texts: dict[str, dict[str, str]] = {part.name: {} for part in blocks}
        for case in self.cases:
            plain = plain_values(case.prompt) or {}
            for part in blocks:
                if part.name in plain:
                    texts[part.name][case.id] = plain[part.name]
                elif own := texts_of(case, part.selected(case.id)):
                    texts[part.name][case.id] = "\n".join(own.values())
        return texts

    @cached_property
    def _distinctive(self) -> dict[str, list[str]]:
        """The blocks and sentences that few cases share."""
        cases = defaultdict(list)
        for texts in self._texts.values():
            for case, text in texts.items():
                for piece in dict.fromkeys((text, *self._split(text))):
                    cases[piece].append(case)
        return {
            " ".join(text.split()): own
            for text, own in cases.items()
            if len(text) >= _TELLING_LENGTH and len(own) <= max(2, len(self.cases) // 200)
        }

    @cached_property
    def _split(self) -> Callable[[str], list[str]]:
        return cache(lambda text: [text[start:end] for start, end in split_sentences(text)])

    def _add_slices(self) -> None:
        scored, rights = self._waves.scored, self._waves.rights
        groups = defaultdict(list)
        for case in self.cases if scored.groups else ():
            groups[scored.groups[case.id]].append(case.id)
        for group, cases in sorted(groups.items()):
            self._screen(cases, None, group=group)
        for right, cases in rights.cases_by_answer.items():
            self._screen(cases, {"gold": " or ".join(sorted(right))})
        candidates = [part for part in self.parts.droppable if part.role == "candidate"]
        for part in candidates:
            having: Collection[str] = self._texts[part.name]
            if len(having) < self._smallest:
                # However few cases have a block, it is cleared only on those.
                having = [case.id for case in self.suite.cases if part.is_in(case)]
                self._texts[part.name] = dict.fromkeys(having, "") | self._texts[part.name]
            self._screen(having, {"has": part.name}, part, always=True)
        for part in (*candidates, *self.evidence):
            for name, own in self._recurring(part).items():
                self._screen(own, {"sentence": Selector.parse(name).text.strip()}, part)
        for index, right, _ in self.cue_sides():
            self._screen(right, {"cue": index, "points": "right"})

    def _recurring(self, part: PromptPart) -> Mapping[str, Collection[str]]:
        if part.role == "evidence":
            return self.sentences_in(part).slices()
        cases = defaultdict(list)
        for case, text in self._texts[part.name].items():
            for sentence in self._split(text):
                cases[sentence].append(case)
        wordings: dict[str, set[str]] = defaultdict(set)
        for sentence, own in cases.items():
            wordings[str(sentence_selector(sentence, any_numbers=True))].update(own)
        return wordings

    def _screen(
        self,
        cases: Collection[str],
        where: Slice | None,
        owner: PromptPart | None = None,
        *,
        group: str | None = None,
        always: bool = False,
    ) -> None:
        """A slice of over half the suite could not fall far without the whole showing it."""
        fewest = 1 if always else self._smallest
        if len(cases) >= fewest and (2 * len(cases) <= len(self.cases) or group is not None):
            # The same cases are screened once, under the first description that they got.
            if (members := frozenset(cases)) not in self._screened:
                name = self._screened[members] = self.scope(cases, where, group)
                self._scopes[name] = self._scopes[name].model_copy(update={"screened": True})
            self._owners[self._screened[members]].update([owner.block] if owner else ())
