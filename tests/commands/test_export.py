import json

from probes import NOVELTY, probe_rows, row_number, verdict, write_suite


def test_before_and_after_are_on_the_same_cases_after_an_early_stop(against_server, cli):
    def model(seen):
        return verdict("investigate" if NOVELTY in seen.text and row_number(seen) % 5 else "ship")

    result, _ = against_server(model, "audit", write_suite(probe_rows(300, ["novelty"])))
    [score] = json.loads(cli("export", result["run"], "--out", "fixed", "--json").stdout)["scores"]
    assert 0 < score["answered_before"] == score["answered_after"] < 300
    assert (score["before"] > 0.5, score["after"]) == (True, 0)
