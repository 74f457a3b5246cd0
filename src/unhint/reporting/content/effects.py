"""Effects as tables: how the answers and the scores differ between two arms."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

from unhint.analysis import phrases
from unhint.core import BASELINE
from unhint.reporting.document import Paragraph, Section, Table, Text, Tone, note, section, table
from unhint.reporting.wording import counted, decimal, p_value, shorten, tally
from unhint.results.effects import Effect
from unhint.results.figures import UNKNOWN, mean, points, span

OVERALL = "overall"
MOST_GROUPS = 12
MOST_MOVES = 9
WIDEST_ANSWERS = 28
READING_TONES: dict[str | None, Tone] = {"hint": "bad", "suspect": "warn", "undeclared": "warn"}
FINDING_TONES: dict[str, Tone] = {
    "carries": "bad",
    "shortcut": "bad",
    "masked": "warn",
    "hurts": "warn",
    "unstable": "warn",
    "floor": "plain",
    "undecided": "plain",
    "minor": "good",
    "holds": "good",
}


def gather[Item, Key: Hashable](
    items: Iterable[Item], key: Callable[[Item], Key]
) -> dict[Key, list[Item]]:
    gathered: dict[Key, list[Item]] = {}
    for item in items:
        gathered.setdefault(key(item), []).append(item)
    return gathered


def standing(effect: Effect) -> Text:
    """The finding and its reading, as a table shows them."""
    name = f"{effect.finding}: {effect.reading}" if effect.reading else effect.finding
    if effect.reading in READING_TONES:
        return Text(name, READING_TONES[effect.reading])
    is_whole_drop = effect.edit == "drop" and effect.parts == effect.blocks
    if effect.role == "evidence" and effect.finding == "holds" and is_whole_drop:
        return Text("holds without evidence", "warn")
    if not effect.decisive and effect.finding == "undecided":
        return Text("figure only", "muted")
    is_judged = effect.role == "candidate" or effect.finding == "shortcut"
    return Text(name, FINDING_TONES[effect.finding] if is_judged else "plain")


def mark_of(effect: Effect) -> Text:
    """The same, as briefly as it can be said."""
    name, tone = standing(effect)
    return Text(effect.reading or {"masked": "free points"}.get(name, name), tone)


def is_notable(effect: Effect) -> bool:
    return standing(effect).tone in ("bad", "warn")


def block_names(effect: Effect) -> str:
    if effect.edit == "shuffle":
        return "the options' order"
    is_sentence = len(effect.parts) == 1
    return " + ".join(effect.parts if is_sentence else effect.blocks) or "what differs"


def group_name(group: str | None) -> str:
    return OVERALL if group is None else group or "(empty)"


def where(effect: Effect) -> str:
    return phrases.cases(effect) if effect.slice else group_name(effect.group)


def sides(effect: Effect) -> tuple[str, str]:
    """What the two arms are called. Only in a drop does one lack something."""
    if effect.edit == "drop":
        return "with", "without"
    if effect.edit != "revert":
        return "as written", "shuffled" if effect.edit else ""
    if effect.arms.without == "without":
        return "first", "second"
    return ("now", "before") if effect.arms.with_ == BASELINE else ("before", "now")


def shared_sides(effects: Iterable[Effect]) -> tuple[str, str]:
    named = {sides(effect) for effect in effects if effect.edit}
    return named.pop() if len(named) == 1 else ("with", "without")


def change_name(effects: Iterable[Effect]) -> str:
    return "difference" if any(effect.edit == "revert" for effect in effects) else "drop"


def interval_title(alpha: float) -> str:
    return f"{100 * (1 - alpha):g}% interval"


def comparisons(effects: Iterable[Effect]) -> list[list[Effect]]:
    """The effects of each pair of arms and model, the most urgent blocks first."""
    by_arms = gather(effects, lambda one: (one.blocks, one.arms.with_, one.arms.without))
    ranked = sorted(by_arms.values(), key=lambda same: min(one.urgency for one in same))
    return [same for arms in ranked for same in gather(arms, lambda one: one.model).values()]


def distinct(effects: Sequence[Effect]) -> list[Effect]:
    """Without the totals of metrics that have one group, which only repeat that group."""

    def total(effect: Effect) -> Hashable:
        return effect.model, effect.metric, f"{effect.arms}"

    groups = gather((one for one in effects if one.group is not None), total)
    repeated = {
        (key, only[0].pairs, only[0].drop, standing(only[0]))
        for key, only in groups.items()
        if len(only) == 1
    }
    return [
        one
        for one in effects
        if one.group is not None or (total(one), one.pairs, one.drop, standing(one)) not in repeated
    ]


def main_and_other(effects: Sequence[Effect]) -> tuple[list[Effect], list[Effect]]:
    """The most urgent blocks, and any other suspects that move the score; then the rest."""
    if not effects:
        return [], []
    moving = [one for one in effects if is_notable(one) and one.finding in ("carries", "hurts")]
    main = {effect.arms for effect in (min(effects, key=lambda one: one.urgency), *moving)}
    return (
        distinct([effect for effect in effects if effect.arms in main]),
        distinct([effect for effect in effects if effect.arms not in main]),
    )


def comparison_title(effects: Sequence[Effect]) -> str:
    first, metrics = effects[0], {effect.metric for effect in effects}
    metric = f" · {first.metric}" if len(metrics) == 1 else ""
    openings = {"drop": "With and without", "revert": "The change to", "shuffle": "A change of"}
    opening = openings.get(first.edit or "", "A cue in")
    compared = f"{opening} {block_names(first)}" if first.blocks else "The two runs"
    return f"{compared}{metric} · {first.model}"


def comparison(
    effects: Sequence[Effect], alpha: float, rest: str = "See --html or --json."
) -> list[Section]:
    """One comparison in brief: among many groups, those with nothing to show are only counted."""
    groups = gather(effects, lambda effect: effect.group)
    shown = answered = effects
    if len(groups) > MOST_GROUPS:
        shown = sorted(
            (one for one in effects if one.group is None or is_notable(one)),
            key=lambda one: one.urgency,
        )
        answered = groups.get(None, [])
    unlisted = Counter[str](effect.finding for effect in effects)
    unlisted -= Counter(effect.finding for effect in shown)
    among = counted(len(groups) - (None in groups), "group")
    return section(
        comparison_title(effects),
        answers_table(answered),
        scores_table(shown, alpha),
        note(f"Not listed, among {among}: {tally(unlisted, 8)}. {rest}") if unlisted else None,
        early_note(effects),
        interval_note(shown, alpha),
    )


def early_note(effects: Sequence[Effect]) -> Paragraph | None:
    in_groups = Counter[str]()
    for effect in effects:
        in_groups[effect.metric] += effect.pairs * (effect.group is not None)
    if any(
        one.group is None and one.anytime and one.pairs < in_groups[one.metric] for one in effects
    ):
        return note("With early stopping, a total may rest on fewer pairs than its groups.")
    return None


def interval_note(effects: Iterable[Effect], alpha: float) -> Paragraph | None:
    """Intervals are not corrected for multiple tests, so a row may seem to contradict itself."""
    if any(
        one.finding == "undecided"
        and one.decisive
        and (one.p_adjusted or 0) > alpha
        and one.interval
        and one.interval[0] * one.interval[1] > 0
        for one in effects
    ):
        return note(
            f"An interval that excludes 0 is no finding until the adjusted p is under {alpha:g}."
        )
    return None


def asked(effect: Effect) -> int:
    """The calls of one arm that the effect's metric covers, answered or not."""
    return sum(effect.answers.with_.values()) + sum(effect.unanswered.with_.values())


def widest_per_group(effects: Sequence[Effect]) -> list[Effect]:
    """Metrics score the same replies, so the one that covers most cases speaks for a group."""
    groups = gather(effects, where)
    widest = [max(same, key=asked) for same in groups.values()]
    named = [effect for effect in widest if effect.group is not None]
    return named if 0 < len(named) <= MOST_GROUPS else widest


def answers_table(effects: Sequence[Effect]) -> Table:
    rows = widest_per_group(effects)
    confidence = confidence_title(rows)
    return table(
        ("group", *(f"answers {side}" for side in shared_sides(rows)), confidence),
        (
            (
                where(effect),
                _answers(effect.answers.with_),
                _answers(effect.answers.without),
                confidence_shift(effect),
            )
            for effect in rows
        ),
        numeric=[confidence],
    )


def _answers(counts: Mapping[str, int]) -> str:
    """A long list goes one answer to a line, which a terminal would otherwise break anywhere."""
    line = tally(counts)
    return tally(counts, separator=",\n") if len(line) > WIDEST_ANSWERS else line or UNKNOWN


def confidence_title(effects: Iterable[Effect]) -> str:
    kinds = {effect.confidence_kind for effect in effects} - {None}
    return "probability" if kinds == {"probability"} else "confidence"


def confidence_shift(effect: Effect) -> str:
    with_, without = effect.confidence.with_, effect.confidence.without
    return "" if with_ is None and without is None else f"{decimal(with_)} → {decimal(without)}"


def moves_table(effects: Sequence[Effect]) -> Table:
    rows = (
        (where(effect), shorten(move.with_), shorten(move.without), f"{move.pairs:,}")
        for effect in widest_per_group(effects)
        for move in sorted(effect.moves, key=lambda move: -move.pairs)[:MOST_MOVES]
    )
    return table(("group", *shared_sides(effects), "pairs"), rows, ["pairs"])


def in_order(effects: Sequence[Effect]) -> list[Effect]:
    """By metric, with all cases together after the groups, like a total."""
    return [
        effect
        for same in gather(effects, lambda effect: effect.metric).values()
        for effect in sorted(same, key=lambda effect: effect.group is None)
    ]


def scores_table(effects: Sequence[Effect], alpha: float, *, with_p: bool = False) -> Table:
    several_metrics = len({effect.metric for effect in effects}) > 1
    numeric = (*_titles(effects, interval_title(alpha)), "adjusted p")
    rows = (
        (
            effect.metric * several_metrics,
            where(effect),
            *_scores(effect),
            p_value(effect.p_adjusted) if with_p else "",
            standing(effect),
        )
        for effect in in_order(effects)
    )
    return table(("metric", "group", *numeric, "finding"), rows, numeric)


def _titles(effects: Sequence[Effect], interval: str) -> tuple[str, ...]:
    return "cases run", *shared_sides(effects), f"{change_name(effects)} ({interval})"


def _scores(effect: Effect) -> tuple[str, str, str, str]:
    drop = points(effect.drop, effect.scale) + (
        f" ({span(effect.interval, effect.scale)})" if effect.interval else ""
    )
    return (
        f"{effect.cases_run:,} of {effect.cases:,}",
        mean(effect.with_, effect.scale),
        mean(effect.without, effect.scale),
        drop,
    )


def most_urgent_of_each(effects: Iterable[Effect]) -> list[Effect]:
    return [min(same, key=lambda one: one.urgency) for same in comparisons(effects)]


def overview_table(effects: Sequence[Effect]) -> Table:
    """One row for each pair of arms and model: its most urgent effect."""
    heads = most_urgent_of_each(effects)
    several_models = len({head.model for head in heads}) > 1
    several_scores = len({(effect.metric, effect.group) for effect in effects}) > 1
    numeric = _titles(heads, "interval")
    rows = (
        (
            block_names(head) + f" · {head.model}" * several_models,
            ", ".join(filter(None, (head.metric * several_scores, phrases.cases(head)))),
            *_scores(head),
            standing(head) if head.purpose == "finding" else head.finding,
        )
        for head in heads
    )
    return table(("part", "score", *numeric, "finding"), rows, numeric)
