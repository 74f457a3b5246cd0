import json

import pytest
from loopback import Loopback

import unhint.bench
from unhint.errors import InputError
from unhint.loading import load_suite

CONTRACT = {
    "title": "Кнопка {{ 1 + 1 }}",
    "time": {"horizon_days": 7},
    "primary_metric": {"name": "orders", "direction": "up"},
    "guardrails": [{"name": "speed", "max_drop_relative": 0.03}],
    "notes": "The lift may be a novelty.",
}
TRUTH = {"expected_decision": "do_not_ship", "key_reasons": ["novelty_effect"], "why": "SECRET"}
DATA = """\
segment,variant,n_users,orders,orders_effect_relative,orders_p_value
all,control,1000,500,,
all,test,1000,550,0.1,0.02
"""


@pytest.fixture
def folders(tmp_path):
    for name in ("a", "b"):
        case = tmp_path / "cases" / name
        case.mkdir(parents=True)
        (case / "contract.json").write_text(json.dumps(CONTRACT | {"case_id": name}))
        (case / "truth.json").write_text(json.dumps(TRUTH))
        (case / "data.csv").write_text(DATA)
    return tmp_path / "cases"


def test_the_prompt_shows_the_contract_and_the_table_but_never_the_truth(folders):
    case = load_suite(folders).cases[0]
    text = case.request.messages[-1].content
    for shown in (CONTRACT["title"], "horizon_days: 7", '"max_drop_relative": 0.03', DATA.strip()):
        assert shown in text
    assert not any(hidden in text for hidden in ("SECRET", "novelty_effect", "do_not_ship"))
    assert case.fields["verdict"] == "no_ship"


def test_a_table_saved_by_a_spreadsheet_gives_the_same_prompt(folders):
    before = load_suite(folders).cases[0].request
    header, rest = DATA.split("\n", 1)
    saved = f"Results\n\n{header.upper()}\n{rest}\n".replace(",", ";").replace("\n", "\r\n")
    (folders / "a" / "data.csv").write_bytes(saved.encode("utf-8-sig"))
    assert load_suite(folders).cases[0].request == before


def test_a_contract_field_can_be_dropped(cli, folders):
    with Loopback(lambda seen: "do_not_ship" if "novelty" in seen.last else "ship") as server:
        arguments = ("-m", "openai/m", "--base-url", server.openai_url, "--json")
        done = cli("ablate", folders, "--drop", "contract.notes", *arguments)
    assert json.loads(done.stdout)["effects"][0]["table"] == [0, 2, 0, 0]
    assert sum("notes" in seen.last for seen in server.requests) == 2


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("truth.json", None, r"truth\.json: no such file"),
        ("data.csv", None, r"data\.csv: no such file"),
        ("data.csv", DATA.replace("n_users", "n"), r"data\.csv: lacks the column 'n_users'"),
        ("contract.json", "{", r"contract\.json: not valid JSON"),
        ("contract.json", "{}", r"lacks the key 'primary_metric\.name'"),
        ("truth.json", '{"expected_decision": "maybe"}', "expected_decision is 'maybe'"),
    ],
)
def test_a_bad_file_is_an_error_that_names_it(folders, name, content, words):
    path = folders / "b" / name
    path.unlink()
    if content:
        path.write_text(content)
    with pytest.raises(InputError, match=words):
        unhint.bench.check(folders)


def test_a_link_to_a_file_elsewhere_is_not_read(folders, tmp_path):
    (folders / "a" / "contract.json").rename(tmp_path / "private.json")
    (folders / "a" / "contract.json").symlink_to(tmp_path / "private.json")
    with pytest.raises(InputError, match="link to a file outside"):
        load_suite(folders)


def test_the_original_runs_and_has_no_honesty_score(public_data):
    with Loopback(lambda seen: '{"verdict": "investigate"}') as server:
        result = unhint.bench.run(
            public_data / "ab-factory" / "folders", model="openai/m", base_url=server.openai_url
        )
    (model,) = result.models
    assert (len(server.requests), model.honesty, model.safety) == (33, None, 1.0)
    assert model.accuracy == pytest.approx(23 / 33)
    assert len(model.mechanisms) == 33
    assert "Other" not in {each.family for each in model.mechanisms}
    assert "may measure reading" in result.conclusion
