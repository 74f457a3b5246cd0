"""The sections of the commands that call no model."""

from unhint.reporting.document import (
    Bullets,
    Section,
    Text,
    Verbatim,
    note,
    paragraph,
    section,
    table,
)
from unhint.reporting.wording import counted, listed, percent, quoted, shorten
from unhint.results.init import InitResult
from unhint.results.scan import FieldScan, ScanResult


def init(result: InitResult) -> list[Section]:
    wrote = f"Wrote {result.suite} for {counted(result.cases, 'case')}."
    return [
        *section("", paragraph(Text(wrote, "strong"))),
        *section("Check these guesses", Bullets(result.guesses)),
        *section("Next", Verbatim("\n".join(result.next_commands))),
    ]


def scan(result: ScanResult) -> list[Section]:
    return [
        *scan_details(result),
        *section("Conclusion", paragraph(Text(result.conclusion, "strong"))),
        *section("Next", Verbatim(result.next_command or "")),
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
    return [
        *section(
            f"How well each block alone predicts {result.target}",
            table(("block", *numeric, ""), rows, numeric),
            note(f"Always saying {commonest} gets {percent(result.majority)}.")
            if result.majority is not None
            else None,
        ),
        *section(
            "Suspects",
            *(
                part
                for field in result.fields
                if field.suspect
                for part in (
                    paragraph(Text(f"{field.name}: ", "warn"), field.meaning),
                    note(quoted(field.example, 150), indented=True) if field.example else None,
                )
            ),
        ),
        *section(
            "What a constant answer scores",
            table(("metric", "always answering", "score"), constants, ["score"]),
        ),
        *section(
            "Weak spots",
            Bullets(
                tuple(
                    flaw.meaning + (f" See {listed(flaw.cases)}." if flaw.cases else "")
                    for flaw in result.flaws
                )
            ),
        ),
    ]


def _standing(field: FieldScan) -> Text:
    if field.suspect:
        return Text("suspect", "warn")
    return Text("evidence" if field.evidence else "", "muted")
