"""lm-eval's thinking mark, and a task's own code."""

import pytest
from logs.helpers import edited, passes

from unhint.core import Reply
from unhint.errors import InputError
from unhint.peers.reading import read_log


def changed(folder, change):
    edited(next(folder.glob("*/results_*.json")), change)
    return read_log(folder, allow_code=True)


def thinking(log, backend, mark="</plan>"):
    run = {"model": backend, "model_args": f"model=m,think_end_token={mark}"}
    return changed(log("lm-eval-plain"), lambda results: results["config"].update(run))


def with_code(log, source):
    code = {"process_results": source}
    return changed(log("lm-eval-custom"), lambda results: results["configs"]["custom"].update(code))


@pytest.mark.parametrize(
    ("backend", "stop", "cuts_thinking", "cuts_at_stop"),
    [
        ("vllm", [], True, True),
        ("hf", ["\n\n"], True, True),
        ("local-chat-completions", ["\n\n"], True, False),
        ("local-completions", ["\n\n"], False, False),
    ],
)
def test_thinking_is_cut_as_the_backend_cuts_it(log, backend, stop, cuts_thinking, cuts_at_stop):
    suite = thinking(log, backend)
    assert suite.cases[0].request.params["stop"] == stop
    assert passes(suite, Reply("ship?\n\n</plan>no</plan>\n investigate")) is cuts_thinking
    assert passes(suite, Reply("ship?</plan>investigate\n\nNext")) is cuts_at_stop


def test_a_thinking_mark_given_as_a_number_is_named(log):
    with pytest.raises(InputError, match="token number 151668"):
        thinking(log, "hf", 151668)


def test_process_results_may_have_annotations(log):
    source = """def f(doc: datasets.Dataset, results: List[str]) -> Dict[str, np.float64]:
    said: Optional[str] = results[0].strip(string.punctuation)
    return {"cautious": said == "investigate"}"""
    assert passes(with_code(log, source), Reply("investigate!"))


def test_a_helper_that_the_log_lacks_is_named(log):
    with pytest.raises(InputError, match="rest of its module, such as 'is_equiv'"):
        with_code(log, "def f(doc, results):\n    return is_equiv(results)")
