"""How an audit names its slices, and what it says of groups. The models are scripts."""

from auditing.planting import audited, gold_of, model, named, read_as, suite_of

import unhint

WARNING = "The lift may not last."


def warned(when):
    return model(lambda number, seen: not when(number) or WARNING in seen.text)


def test_a_slice_is_named_for_the_hint_and_not_for_a_sentence_beside_it():
    suite = suite_of(lambda n, _: not n % 12 and {"notes": f"It was a short run. {WARNING}"})
    [hint] = read_as(audited(suite, warned(lambda number: not number % 12)), "hint")
    assert (hint.slice, hint.text) == ({"sentence": WARNING}, WARNING)


def test_a_report_by_new_groups_clears_only_those_that_were_reached():
    suite = suite_of(lambda number, _: {"half": number % 4 // 2, "desk": number // 10})
    result = audited(suite, model())
    assert (result.verdict, unhint.report(result.run, by="half").verdict) == ("clear", "clear")
    by_desk = unhint.report(result.run, by="desk")
    assert by_desk.verdict == "inconclusive"
    assert "a large fall was not excluded" in by_desk.doubts[0]


def test_a_report_by_new_groups_breaks_a_hint_down():
    def planted(number, row):
        return {"desk": number % 3, "notes": f"{row['notes']} {WARNING * (not number % 2)}"}

    result = audited(suite_of(planted), warned(lambda number: not number % 2))
    again = unhint.report(result.run, by="desk")
    groups = {each.group for each in (*again.effects, *again.steps) if each.blocks == ("notes",)}
    assert (again.verdict, groups) == ("hint", {None, "0", "1", "2"})


def test_what_may_be_evidence_is_not_proven_again_in_every_group():
    suite = suite_of(lambda number, _: {"desk": number // 30}, every=1, evidence=None, by="desk")
    result = audited(suite, model(every=1))
    assert [each.group for each in read_as(result, "undeclared")] == [None]
    assert result.calls.made < 750


def test_a_sentence_of_an_undeclared_block_gets_its_own_reading():
    def planted(number, row):
        return gold_of(number, 3) == "ship" and {"notes": f"{row['notes']} {WARNING}"}

    def script(seen):
        return "ship" if WARNING in seen.text else "hold"

    result = audited(suite_of(planted, every=3, evidence=None), script)
    assert (named(result, "undeclared"), named(result, "suspect")) == (["notes"], ["notes"])
