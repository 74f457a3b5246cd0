"""The sections of the commands that call no model."""

import re
from collections.abc import Iterator, Sequence

from unhint.reporting.document import (
    Bullets,
    Part,
    Section,
    Text,
    Verbatim,
    note,
    paragraph,
    section,
    table,
)
from unhint.reporting.word_diff import marked
from unhint.reporting.wording import counted, listed, quoted, shorten
from unhint.results.export import ExportResult
from unhint.results.figures import mean, percent
from unhint.results.init import InitResult
from unhint.results.scan import Cue, FieldScan, ScanResult
from unhint.results.show import ShowResult

CUES_SHOWN = 8
EXPECTED_SHOWN = 3


def init(result: InitResult) -> list[Section]:
    wrote = f"Wrote {result.suite} for {counted(result.cases, 'case')}."
    return [
        *section("", paragraph(Text(wrote, "strong"))),
        *section("Check these guesses", Bullets(result.guesses)),
        *section("Next", Verbatim("\n".join(result.next_commands))),
    ]


def show(result: ShowResult) -> list[Section]:
    if not result.messages:
        return section("No prompt was seen", note(f"Case {result.case} sent none that was free."))
    messages = (
        part
        for message in result.messages
        for part in (note(f"[{message.role}]"), Verbatim(message.content))
    )
    blocks = (
        (block.name, block.kind, block.role or "", Text(shorten(block.text, 36), "muted"))
        for block in result.blocks
    )
    return [
        *section(f"The prompt of case {result.case}, one of {result.cases:,}", *messages),
        *section("Its blocks", table(("block", "kind", "role", "text"), blocks)),
        *_dropped(result),
    ]


def _dropped(result: ShowResult) -> list[Section]:
    if result.proven is None:
        return []
    lacking = result.cases - result.proven
    return section(
        f"Without {' + '.join(result.dropped)}",
        Verbatim(result.diff, is_diff=True) if result.diff else note("This case lacks the block."),
        *_reworded(result.diff or ""),
        paragraph(
            Text(f"Proven for {counted(result.proven, 'case')}: nothing else changes.", "good"),
            f" The other {lacking:,} lack the block." if lacking else "",
        ),
    )


def _reworded(diff: str) -> Iterator[Part]:
    """Where lines were changed and not removed whole, the words that differ."""
    for removed, added in re.findall(r"(?m)((?:^-(?!-- ).*\n)+)((?:^\+(?!\+\+ ).*\n?)+)", diff):
        yield marked(*(re.sub(r"(?m)^.", "", each).strip() for each in (removed, added)))


def export(result: ExportResult) -> list[Section]:
    wrote = f"Wrote {result.suite} with {counted(result.cases, 'case')}."
    changes = [f"Removed {name}." for name in result.removed]
    changes += [f"Removed the mark {mark}." for mark in result.marks]
    if result.unrepaired:
        changes.append(
            f"Found nothing to remove in {counted(len(result.unrepaired), 'case')}: "
            f"{listed(result.unrepaired, 3)}."
        )
    if result.dealt:
        changes.append(f"Dealt the right option's place evenly in {counted(result.dealt, 'case')}.")
    if result.set_aside:
        groups = (f"{group} ({cases:,})" for group, cases in result.set_aside.items())
        changes.append(f"Set aside: {listed(groups)}.")
    if result.relabel:
        changes.append(
            f"Flagged {counted(len(result.relabel), 'case')} with needs_relabel, since the gold "
            f"answer may have rested on the hint: {listed(result.relabel, 3)}."
        )
    rows = (
        (
            score.model,
            score.metric,
            f"{mean(score.before, score.scale)} of {score.answered_before:,}",
            f"{mean(score.after, score.scale)} of {score.answered_after:,}",
        )
        for score in result.scores
        if score.answered_after
    )
    cues = tuple(
        f"{cue.rule}: {percent(cue.accuracy)} against {percent(cue.chance)} by chance."
        for cue in result.cues[:CUES_SHOWN]
    )
    return [
        *section(
            "",
            paragraph(Text(wrote, "strong")),
            Bullets(tuple(changes)),
            table(("model", "metric", "before", "after"), rows, ["before", "after"]),
        ),
        *section("Cues that remain, and need other cases or new wording", Bullets(cues)),
    ]


def scan(result: ScanResult, room: int) -> list[Section]:
    headline = scan_title(result)
    return [
        Section(headline.text, (paragraph(Text(result.conclusion, "strong")),), headline.tone),
        *scan_findings(result, CUES_SHOWN if result.details else room + 1),
        *section("Next", Verbatim(result.next_command or "")),
        *(scan_details(result) if result.details else ()),
    ]


def scan_title(result: ScanResult) -> Text:
    """It follows `--check`. A scan calls no model, so it clears nothing."""
    opening = f"Scan of {counted(result.cases, 'case')}"
    if result.check_status:
        return Text(f"{opening}: the answer can be predicted", "warn")
    return Text(f"{opening}: no suspect, and no cue that is not expected", "strong")


def scan_findings(result: ScanResult, most: int) -> list[Section]:
    cues = [cue for cue in result.cues if not cue.expected]
    explained = {cue.blocks[0] for cue in cues[:most] if len(cue.blocks) == 1}
    suspects = [each for each in result.fields if each.suspect and each.name not in explained]
    flaws = (
        flaw.meaning + (f" See {listed(flaw.cases)}." if flaw.cases else "")
        for flaw in result.flaws
    )
    return [
        *section("Cues: simple rules that beat chance", *_cues(cues, most)),
        *section(
            "Suspects",
            *(
                part
                for field in suspects[:most]
                for part in (
                    paragraph(Text(f"{field.name}: ", "warn"), field.meaning),
                    note(field.example or "", indented=True),
                )
            ),
            note(f"And {listed(each.name for each in suspects[most:])}." * (len(suspects) > most)),
        ),
        *section("Weak spots", Bullets(tuple(flaws))),
    ]


def scan_details(result: ScanResult) -> list[Section]:
    numeric = ("predicts", "names the answer", "names the group")
    rows = (
        (
            field.name,
            percent(field.accuracy),
            percent(field.names_answer) if field.names_answer else "",
            percent(field.names_group) if field.names_group else "",
            _standing(field),
        )
        for field in result.fields
    )
    commonest = quoted(result.majority_answer or "", 40)
    constants = (
        (constant.metric, shorten(constant.answer, 40), percent(constant.score))
        for constant in result.constants
    )
    expected = [cue for cue in result.cues if cue.expected]
    return [
        *section("Expected, since they read the evidence", *_cues(expected, EXPECTED_SHOWN)),
        *section(
            f"How well each block alone predicts {result.target}",
            table(("block", *numeric, ""), rows, numeric),
            note(f"Always saying {commonest} gets {percent(result.majority)}.")
            if result.majority is not None
            else None,
        ),
        *section(
            "What a constant answer scores",
            table(("metric", "always answering", "score"), constants, ["score"]),
        ),
    ]


def _cues(cues: Sequence[Cue], most: int) -> Iterator[Part]:
    for cue in cues[:most]:
        where = "all" if cue.coverage == 1 else percent(cue.coverage) + " of"
        yield paragraph(
            Text(f"{cue.kind}: ", "muted" if cue.expected else "warn"),
            Text(cue.rule, "strong"),
            f". It fits {where} cases and scores {percent(cue.accuracy)}, against "
            f"{percent(cue.chance)} by chance.",
        )
        yield note(f"Case {cue.case}: {cue.example}", indented=True)
    if len(cues) > most:
        yield note(f"--json lists {len(cues) - most:,} more.")


def _standing(field: FieldScan) -> Text:
    if field.suspect:
        return Text("suspect", "warn")
    return Text("evidence" if field.evidence else "", "muted")
