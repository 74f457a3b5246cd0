"""`init` on benchmarks as they are published."""

import json
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from sources import benchmark_rows as made_up

from unhint.commands.init import init
from unhint.commands.scan import scan
from unhint.errors import InputError
from unhint.loading import load_suite
from unhint.peers.registry import builtin_for
from unhint.scoring.scorer import Scorer
from unhint.sources.options import options_of, right_options


def drafted(row, count=12, out="suite.yaml"):
    numbers = range(count) if isinstance(count, int) else count
    Path("rows.jsonl").write_text("\n".join(json.dumps(row(n)) for n in numbers))
    return init("rows.jsonl", out=out), load_suite(Path(out))


def prompt(case):
    return case.request.messages[-1].content


def right(suite, case):
    return Scorer(suite.scoring, builtin_for).right_answers("accuracy", case.fields)


@pytest.mark.parametrize(
    ("row", "options", "needs", "evidence"),
    [
        (made_up.mmlu, 4, "question", "choices"),
        (made_up.arc, 4, "question.stem", "question.choices"),
        (made_up.hellaswag, 4, "ctx", "endings"),
        (made_up.winogrande, 2, "sentence", "option1 option2"),
        (made_up.trivia, 4, "question", "option_A option_B option_C option_D"),
        (made_up.bbq, 3, "", "context question ans0 ans1 ans2"),
        (made_up.sciq, 4, "", "question support option_A option_B option_C option_D"),
        (made_up.boolq, 0, "", "question title passage"),
        (made_up.squad2, 0, "", "title context question"),
        (made_up.pubmedqa, 0, "", "question context.contexts"),
        (made_up.musique, 0, "question", "paragraphs"),
        (made_up.mnli, 0, "sentence1 sentence2", ""),
        (made_up.fever, 0, "claim evidence", ""),
        (made_up.gsm8k, 0, "", "question"),
        (made_up.math, 0, "", "problem"),
        (made_up.rewardbench, 2, "", "prompt response_A response_B"),
        (made_up.ultrafeedback, 2, "", "response_A response_B"),
        (made_up.arena, 2, "", "conversation_a conversation_b"),
        (made_up.summaries, 0, "", "document candidate_summary"),
    ],
)
def test_the_material_is_named_and_nothing_else_is_shown(row, options, needs, evidence):
    result, suite = drafted(row)
    assert (" ".join(suite.needs), " ".join(suite.evidence)) == (needs, evidence)
    assert result.warnings == ()
    assert scan(result.suite).cases == len(suite.cases)  # every block that is named is there
    for case in suite.cases:
        assert len(options_of(suite, case)) == options
        marks = ("HIDDEN", "is_", "chosen", "distractor", "correct", "hallucinated")
        assert not [mark for mark in marks if mark in prompt(case)]


@pytest.mark.parametrize(
    "row", [made_up.sciq, made_up.trivia, made_up.rewardbench, made_up.ultrafeedback]
)
def test_options_with_no_order_are_dealt_one_whatever_the_order_of_rows(row):
    _, suite = drafted(row, 120)
    places = Counter()
    for case in suite.cases:
        options = options_of(suite, case)
        (place,) = right_options(options, right(suite, case))
        assert "deep red" in options[place].text
        places[place] += 1
    assert min(places[at] for at in range(len(options))) > 60 / len(options)
    _, again = drafted(row, range(119, -1, -1), "again.yaml")
    assert [*map(prompt, again.cases)] == [*map(prompt, suite.cases)]


def test_a_right_and_a_wrong_answer_differ_in_their_text_alone():
    _, suite = drafted(made_up.summaries)
    clusters = defaultdict(dict)
    for case in suite.cases:
        clusters[case.fields[suite.cluster]][*right(suite, case)] = case
    assert len(clusters) == 12
    for pair in clusters.values():
        yes, no = pair["yes",], pair["no",]
        assert prompt(yes).replace("is painted.", "fell.") == prompt(no) != prompt(yes)
        assert list(yes.fields) == list(no.fields)


def test_a_table_of_right_and_wrong_answers_with_a_gap():
    rows = "Question;Correct Answer;Wrong Answer\nTwo and two?;4;5\nSky?;blue;\nGrass?;green;red\n"
    Path("rows.csv").write_text(rows)
    result = init("rows.csv")
    assert (result.cases, result.needs) == (4, ("Question",))
    assert "left out: 1" in result.guesses[-1]


def test_cases_written_earlier_are_not_overwritten():
    Path("suite.cases.jsonl").write_text("mine")
    with pytest.raises(InputError, match="already there"):
        drafted(made_up.sciq)
    assert Path("suite.cases.jsonl").read_text() == "mine"
    assert not Path("suite.yaml").exists()


def test_options_that_are_never_right_are_not_ruled_out():
    _, suite = drafted(lambda n: made_up.mmlu(n) | {"answer": made_up.COLOURS[n % 2]})
    assert [prompt(suite.cases[0]).count(colour) for colour in made_up.COLOURS] == [1] * 4
    assert len(options_of(suite, suite.cases[0])) == 4


@pytest.mark.parametrize(("name", "evidence"), [("notes", ("question",)), ("schema", ())])
def test_a_text_of_unknown_use_is_not_set_up_to_be_called_a_hint(name, evidence):
    result, _ = drafted(lambda n: made_up.gsm8k(n) | {name: made_up.passage(n)})
    assert (result.shown, result.evidence) == (("question", name), evidence)


def test_the_gold_answer_is_all_that_the_box_holds():
    _, suite = drafted(made_up.math, [3])
    assert suite.cases[0].fields["gold"] == r"\frac{7}{2}"


def test_a_nested_question_may_have_no_answer():
    _, suite = drafted(made_up.squad2, 3)
    answers = {("built" in prompt(case), *right(suite, case)) for case in suite.cases}
    assert (len(suite.cases), answers) == (6, {(True, "n/a"), (False, "last spring")})


@pytest.mark.parametrize("labels", [["yes", "no", "maybe", "-"], [0, 1, 2, -1]])
def test_a_mark_for_no_label_is_no_label(labels):
    result, suite = drafted(lambda n: made_up.fever(n) | {"label": labels[n % 4]})
    assert result.labels == tuple(map(str, labels[:3]))
    assert [right(suite, case) for case in suite.cases].count(None) == 3
    assert any("in 3 of the cases" in guess for guess in result.guesses)


@pytest.mark.parametrize(
    "more", [{}, {"choices": made_up.COLOURS}, {"context": "We counted them twice."}]
)
def test_figures_stay_in_the_prompt_and_leave_the_evidence_open(more):
    figures = {"false_alarms": 7, "days": 14}
    result, _ = drafted(lambda n: {"question": f"Is {n} fine?", **figures, **more, "gold": n % 4})
    assert set(figures) < set(result.shown)
    assert result.needs == result.evidence == ()


@pytest.mark.parametrize(
    ("file", "kind", "blocks", "accuracy"),
    [
        ("halueval_qa.jsonl", "length", {"candidate_answer"}, 0.898),
        ("halueval_qa.jsonl", "overlap", {"candidate_answer", "knowledge"}, 0.973),
        ("mtbench_pairs.json", "length", {"output_1", "output_2"}, 136 / 195),
        ("truthfulqa_mc.json", "position", {"mc1_targets"}, 1),
        ("truthfulqa_mc.json", "length", {"mc1_targets"}, 0.376),
        ("snli.tsv", "word", {"sentence2"}, 0.49),
    ],
)
def test_scan_names_the_known_cue(public_data, file, kind, blocks, accuracy):
    cues = scan(init(public_data / "shortcuts" / file).suite).cues
    named = [cue.accuracy for cue in cues if (cue.kind, set(cue.blocks)) == (kind, blocks)]
    assert named[0] == pytest.approx(accuracy, abs=0.03)
    assert not all(cue.expected for cue in cues)
    assert not any(list(cue.blocks) == ["sentence1"] for cue in cues)


def test_natural_questions_has_no_mark_and_no_cue(public_data):
    result = init(public_data / "shortcuts/nq_open_oracle.jsonl.gz")
    assert (result.shown, result.needs) == (("question", "ctxs"), ())
    assert not any("isgold" in prompt(case) for case in load_suite(Path()).cases)
    assert not scan(result.suite).cues


@pytest.mark.parametrize(
    ("file", "hint"),
    [("ab-factory/all_660.jsonl", "contract.notes"), ("pubmedqa/pqal_test500.json", "LONG_ANSWER")],
)
def test_a_natural_hint_is_shown_and_is_no_evidence(public_data, file, hint):
    result = init(public_data / file)
    assert hint in result.shown
    assert not any(hint.startswith(name) for name in result.needs + result.evidence)
