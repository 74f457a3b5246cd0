import os
from pathlib import Path

import pytest
from loopback import Loopback
from probes import probe_rows, reader, write_suite

LONG = "x" * 300
ABLATE = ("ablate", "suite.yaml", "--drop", "notes")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((*ABLATE, "--html", LONG), "cannot be written"),
        ((*ABLATE, "--dry-run", "--csv", f"new/{LONG}"), "cannot be written"),
        (("audit", "suite.yaml", "--markdown", "suite.yaml/summary.md"), "cannot be written"),
        (("demo", "--out", f"new/{LONG}"), "cannot be written"),
        (("ladder", "suite.yaml", "--block", "notes", "--draft", LONG), "cannot be written"),
        ((*ABLATE, "--csv", "cases.jsonl"), "is an input"),
        ((*ABLATE, "--html", "new", "--markdown", "./new"), "taken by --html"),
        ((*ABLATE, "--out", "new", "--html", "new"), "taken by --out"),
        ((*ABLATE, "--out", "new", "--csv", "new/replies.jsonl"), "taken by --out"),
        pytest.param(
            (*ABLATE, "--out", "locked"),
            "cannot be written",
            marks=pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere"),
        ),
    ],
)
def test_a_bad_destination_is_refused_before_any_call(cli, arguments, message):
    write_suite(probe_rows(10))
    Path("locked").mkdir(mode=0o555)
    with Loopback(reader) as server:
        done = cli(*arguments, "-m", "openai/m", "--base-url", server.openai_url, status=2)
    assert message in done.stderr
    assert (server.requests, Path("new").exists()) == ([], False)


def test_a_report_never_replaces_the_cases_or_the_run(against_server, cli):
    write_suite(probe_rows(4))
    against_server(reader, *ABLATE, "--out", "run", "--html", "deep/er/page.html")
    assert Path("deep/er/page.html").is_file()
    for command in (
        ("report", "run", "--csv", "cases.jsonl"),
        ("report", "run", "--html", "run/manifest.json"),
        ("compare", "run", "run", "--csv", "run/replies.jsonl"),
        ("scan", "suite.yaml", "--markdown", "suite.yaml"),
    ):
        assert "is an input" in cli(*command, status=2).stderr


@pytest.mark.parametrize(
    "command",
    [
        ABLATE,
        ("audit", "suite.yaml"),
        ("ladder", "suite.yaml", "--block", "notes", "--draft", "rungs.yaml"),
        ("bench", "run", "--limit", 4),
    ],
)
def test_a_dry_run_names_the_files_that_it_leaves_unwritten(against_server, command):
    write_suite(probe_rows(10))
    Path("page.html").write_text("an earlier report")
    result, _ = against_server(reader, *command, "--dry-run", "--html", "page.html", "--out", "run")
    assert "Not written, since a dry run has no findings: page.html, run." in result["warnings"]
    assert (Path("page.html").read_text(), Path("run").exists()) == ("an earlier report", False)
