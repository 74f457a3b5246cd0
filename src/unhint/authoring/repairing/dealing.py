"""Deals the gold answers evenly over the options' places."""

from collections import Counter

from unhint.authoring.repairing.rewriting import rewritten
from unhint.experiment.order import shuffled
from unhint.experiment.shuffle.gold import Gold
from unhint.experiment.shuffle.moves import Move, free_places, prove_move, shuffle
from unhint.prompt.edit.proof import ProofError
from unhint.sources.options import options_of
from unhint.sources.suite import Case, Suite


def dealt(suite: Suite, gold: Gold, arm: str, seed: int) -> tuple[Suite, int]:
    """Also says how many cases were dealt.

    A case keeps the order that `arm` gave it while that place has room. The cases come in the
    run's own order, so those that it paid for keep theirs.
    """
    drawn: list[tuple[Case, Move, int]] = []  # with the place that its gold comes from
    taken: Counter[tuple[int, int]] = Counter()  # by the number of options, and the place
    sizes: Counter[int] = Counter()
    for case in shuffled(suite, seed):
        options = options_of(suite, case)
        if not (options and (rights := gold.places(case, options))):
            continue
        sizes[len(options)] += 1
        move = shuffle(suite, case, arm)
        if move and gold.follow(case, move) is not None:
            drawn.append((case, move, rights[0]))
        else:
            taken[len(options), rights[0]] += 1

    moves, waiting = {}, []
    for case, move, right in drawn:
        size, place = len(move.order), move.order.index(right)
        if taken[size, place] < sizes[size] // size:
            taken[size, place] += 1
            moves[case.id] = move
        else:
            waiting.append((case, move, right))
    for case, move, right in waiting:
        size, place, order = len(move.order), move.order.index(right), list(move.order)
        free = next((each for each in free_places(suite, case, move.options) if right in each), [])
        emptiest = min([place, *free], key=lambda at: taken[size, at])
        order[place], order[emptiest] = order[emptiest], order[place]
        taken[size, emptiest] += 1
        moves[case.id] = move._replace(order=tuple(order))

    edits, changed = {}, {}
    for name, move in moves.items():
        if move.edits() and (fields := gold.follow(suite.by_id[name], move)) is not None:
            prove_move(suite.by_id[name].request, move)
            edits[name], changed[name] = move.edits(), fields
    if not edits:
        return suite, 0
    after = rewritten(suite, edits, changed)
    for name in edits:
        case, move = suite.by_id[name], moves[name]
        wanted = sorted(map(move.order.index, gold.places(case, move.options)))
        if gold.places(after.by_id[name], move.after()) != wanted:
            raise ProofError(f"case {name}: the gold answer did not follow its option")
    return after, len(moves)
