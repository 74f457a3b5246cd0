import csv
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import unhint
from unhint.errors import UnhintError
from unhint.reporting import markdown, terminal, wording
from unhint.results.effects import Analysis, Difference, PerArm
from unhint.results.figures import percent


def words(text):
    return " ".join(text.split())


def test_the_terminal_tells_the_story_in_80_columns(cli, suite, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    out = cli("ablate", *suite(), "--drop", "notes", "--controls", "--details").stdout

    assert max(len(line) for line in out.splitlines() if ".unhint" not in line) <= 80
    assert re.search(r"novelty +40 × investigate +39 × ship +0.72 → 0.89", out)
    assert re.search(r"novelty +40 of 40 +100% +0% +100 \(\d\d to 100\) +carries: hint", out)
    assert re.search(r"reversal +40 of 40 +100% +100% +0 \(-9 to 9\) +masked", out)
    assert "without notes: 1 × unparseable" in out
    assert "Placebo: neutral text scores" in out
    assert "Swap: another case's text" not in out  # no case has another right answer
    assert "calls made" in out


def test_many_groups_stay_short(cli, suite):
    arguments = suite([f"kind{n}" for n in range(35)], each=3)
    out = cli("ablate", *arguments, "--drop", "notes", "--details").stdout

    assert "Not listed, among 35 groups: 35 × undecided" in out
    assert len(out.splitlines()) < 70


def test_free_text_answers_are_summed():
    answers = {"I do not know": 40, "Paris": 1, "Rome": 1, "Oslo": 1, "(others)": 57}

    assert wording.tally(answers) == "40 × I do not know, 60 others"


def test_a_dry_run_shows_its_plan(cli, suite):
    out = cli("ablate", *suite(), "--drop", "notes", "--dry-run").stdout

    assert "no call was made" in out
    assert re.search(r"\n +160 +0 ", out)


def test_markup_stays_text_in_the_terminal(cli, suite, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    out = cli(
        "ablate", *suite(["[red]a[/red]\x1b[2J\u202e", "b"]), "--drop", "notes", "--details"
    ).stdout

    assert r"[red]a[/red]\x1b[2J\u202e" in out
    assert "\x1b[2J" not in out
    assert "\u202e" not in out


def test_an_output_that_is_not_utf8_still_gets_the_result(cli, suite, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")

    assert "carries" in cli("ablate", *suite(["новизна"]), "--drop", "notes").stdout


def test_the_terminal_imports_nothing_heavy():
    code = "import sys, unhint.reporting.terminal; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )

    assert "rich" in loaded.stdout.split()
    assert not {"matplotlib", "numpy", "pandas", "scipy"} & set(loaded.stdout.split())


def test_markdown_and_csv_files(cli, suite, markup):
    arguments = suite([markup, "reversal"], tail=markup)
    files = ("--markdown", "pr.md", "--csv", "cases.csv")
    cli("ablate", *arguments, "--drop", "notes", "--details", *files)

    page = MarkdownIt("js-default", {"html": True}).render(Path("pr.md").read_text("utf-8"))
    assert page.count("<table>") == 2
    assert "<img" not in page
    with Path("cases.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 80
    row = next(row for row in rows if row["case"] == "reversal-03")
    assert (row["answer_with"], row["answer_without"]) == ("investigate", "no_ship")
    assert (row["passed_held_back_with"], row["passed_held_back_without"]) == ("1", "1")
    assert sum(row["group"].startswith("'=1+1") for row in rows) == 40
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())


PIECES = [*"`*_|\\[]()<>#!~$&-+=.: \n1aя", "@me", "http://a.b", "www.a.b", "<b>", "&lt;", "#12"]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join))
def test_any_text_reads_back_from_markdown_as_itself(text):
    difference = Difference(name=text, kind="block", cases=1, with_="a", without="b")
    result = Analysis(command="compare", conclusion=text, differences=(difference,), limits=(text,))
    result = result.model_copy(
        update={"unmatched": PerArm(with_=(text,), without=()), "details": True}
    )
    tokens = MarkdownIt("js-default", {"html": True}).parse(markdown.summary(result))
    lines = [token.children for token in tokens if token.type == "inline"]

    inline = [child for line in lines for child in line]
    assert {child.type for child in inline} <= {
        "text",
        "code_inline",
        "strong_open",
        "strong_close",
    }
    assert not any(re.search("@me|://|www\\.|#12", c.content) for c in inline if c.type == "text")
    read_back = ["".join(child.content for child in line) for line in lines]
    assert not text.strip() or read_back.count(words(text)) >= 2


@pytest.mark.parametrize(
    ("rate", "shown"), [(0, "0%"), (1, "100%"), (0.9996, "99.9%"), (0.0001, "0.1%"), (0.5, "50%")]
)
def test_rounding_never_claims_all_or_none(rate, shown):
    assert percent(rate) == shown


def test_a_notebook_gets_a_fragment_and_a_frame(suite, markup, monkeypatch):
    source, _, model = suite([markup, "reversal"])
    result = unhint.ablate(source, drop="notes", model=model, details=True)

    assert "<table" not in unhint.report(result.run)._repr_html_()
    assert "details" not in result.model_dump()
    fragment = result._repr_html_()
    assert "<table" in fragment
    assert "&lt;/script&gt;" in fragment
    assert "<img" not in fragment
    row = result.to_frame().set_index("group").loc["reversal"]
    assert (row["finding"], row["with"], row["confidence_without"]) == (
        "masked",
        1,
        pytest.approx(0.89),
    )
    assert row["low"] < 0 < row["high"]
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(UnhintError, match="pip install pandas"):
        result.to_frame()


def test_the_last_line_says_where_the_report_is(cli, suite):
    _, *model = suite()

    assert "Report:" not in cli("demo", *model, "--dry-run").stdout
    assert cli("demo", *model).stdout.endswith(f"Report: {Path('unhint-demo', 'report.html')}\n")


def test_an_interval_that_excludes_zero_without_a_finding_is_explained(cli, suite):
    few = cli("ablate", *suite(["novelty"], each=5), "--drop", "notes", "--details").stdout
    enough = cli("ablate", *suite(["novelty"]), "--drop", "notes", "--details").stdout

    assert re.search(r"100 \(\d+ to 100\) +undecided", few)
    assert "no finding until the adjusted p is under 0.05" in few
    assert "no finding until" not in enough


def test_warnings_that_do_not_fit_are_counted(capsys):
    result = Analysis(command="audit", warnings=tuple(f"Case {n} is odd." for n in range(40)))
    terminal.print_result(result)
    assert "--details shows 35 more warnings." in capsys.readouterr().out
    terminal.print_result(result.model_copy(update={"details": True}))
    assert capsys.readouterr().out.count("Warning: ") == 40
