"""What a suite from someone else may read, render and spend."""

import json
from pathlib import Path

import pytest
from loopback import Loopback

import unhint
from unhint.commands.init import init
from unhint.errors import InputError
from unhint.loading import load_suite

TABLE = "question,notes,gold\nWhy?,Calm.,yes\n"
KEYS = {
    "cases": "cases.csv",
    "prompt": "{{ question }}\n{{ notes }}",
    "metrics": {"accuracy": {"equals": "gold"}},
}


@pytest.fixture(autouse=True)
def in_a_project(isolated, monkeypatch):
    Path("payroll.csv").write_text(TABLE)
    Path("project/evals").mkdir(parents=True)
    monkeypatch.chdir("project")
    Path("evals/cases.csv").write_text(TABLE)


def suite(**keys):
    Path("evals/suite.yaml").write_text(json.dumps(KEYS | keys))
    return Path("evals")


def judged_by(model, count=1, **judge):
    rule = {"judge": {"model": model, "rubric": "abstained"} | judge}
    return {"metrics": {f"m{n}": rule for n in range(count)}}


@pytest.mark.parametrize(
    "name", ["../../payroll.csv", "link.csv", "{}/payroll.csv", "~/payroll.csv"]
)
def test_no_file_outside_is_read(name, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("evals/link.csv").symlink_to(tmp_path / "payroll.csv")
    source = suite(cases=name.format(tmp_path))
    with pytest.raises(InputError, match="outside the working folder"):
        load_suite(source)
    assert load_suite(source, allow_code=True).cases


def test_nor_is_a_log():
    Path("evals/suite.yaml").write_text("log: ../../other.eval")
    with pytest.raises(InputError, match="outside the working folder"):
        load_suite(Path("evals"))


def test_cases_may_be_anywhere_in_the_working_folder():
    Path("data.csv").write_text(TABLE)
    assert load_suite(suite(cases="../data.csv")).cases


def test_init_copies_a_file_that_the_suite_could_not_read():
    assert "a copy of" in init("../payroll.csv").guesses[-1]
    assert load_suite(Path()).cases
    Path("payroll.csv").write_text("mine")
    with pytest.raises(InputError, match="already there"):
        init("../payroll.csv", out="second.yaml")
    assert (Path("payroll.csv").read_text(), Path("second.yaml").exists()) == ("mine", False)


@pytest.mark.parametrize(
    "keys",
    [{"prompt": "{{ question * 10000000 }}"}, {"system": "{{ question * 10000000 }}"}],
)
def test_the_total_of_all_renderings_is_limited(keys, monkeypatch):
    monkeypatch.setattr("unhint.sources.suite_files.reading.MAX_RENDERED_BYTES", 100_000_000)
    Path("evals/cases.csv").write_text(TABLE + "Why?,Calm.,yes\n" * 2000)
    with pytest.raises(InputError, match=r"line 4: .*100,000,000 bytes for all the cases"):
        load_suite(suite(**keys))


@pytest.mark.parametrize(
    ("keys", "allowed"),
    [
        ({"params": {"n": 50}}, False),
        ({"params": {"extra_body": {"best_of": "50"}}}, False),
        ({"params": {"service_tier": "priority"}}, False),
        (judged_by("openai/gpt-5-mini", params={"n": 50}), False),
        (judged_by("openai/o1-pro"), False),
        (judged_by("openai/gpt-5-mini", count=20), False),
        (judged_by("openai/gpt-5-mini", rubric="Is it so? " * 20_000), False),
        ({"params": {"n": 1, "response_format": {"schema": {"n": 5}}}}, True),
        (judged_by("openai/gpt-5-mini"), True),
    ],
)
def test_a_suite_does_not_multiply_the_bill_unasked(keys, allowed):
    with Loopback(lambda seen: "yes") as server:
        flags = {"drop": "notes", "model": "openai/gpt-5-nano", "base_url": server.openai_url}
        if not allowed:
            with pytest.raises(InputError, match="--allow-code"):
                unhint.ablate(suite(**keys), **flags)
            assert unhint.ablate(suite(**keys), dry_run=True, **flags).plan
            assert not server.requests
        assert unhint.ablate(suite(**keys), allow_code=not allowed, **flags).calls.made


def test_nor_does_an_old_version():
    Path("evals/old.yaml").write_text(json.dumps(KEYS | {"params": {"n": 50}}))
    with Loopback() as server, pytest.raises(InputError, match=r"old\.yaml: params set n"):
        unhint.ablate(suite(), against="evals/old.yaml", model="vllm/m", base_url=server.openai_url)


def test_a_judge_of_unknown_price_needs_leave(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    with Loopback() as server, pytest.raises(InputError, match="no known price"):
        source = suite(**judged_by("openai/unheard-of"))
        unhint.ablate(source, drop="notes", model="vllm/m", base_url=server.openai_url)
    assert not server.requests
