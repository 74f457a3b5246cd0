"""One run of a case that sends its own requests: each is edited and proven as it passes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from unhint.core import Arm, Fields, Message, Request, TrialKey
from unhint.errors import UnhintError
from unhint.experiment.operations import Edited
from unhint.prompt.blocks.block import body_of
from unhint.prompt.blocks.find import select
from unhint.prompt.edit.operations import Edit, apply
from unhint.prompt.edit.proof import ProofError, prove_edits
from unhint.prompt.recover.variables import is_distinctive
from unhint.prompt.spans import question_index
from unhint.sources.suite import Case

ASSISTANT = "assistant"


@dataclass(eq=False)
class Play:
    key: TrialKey
    arm: Arm
    case: Case
    planned: Edited  # the arm's edit of all that the case's unedited run sent
    usual: Sequence[Request]  # that run's requests
    # The case with other messages, and the arm's proven edit of those.
    edit_afresh: Callable[[tuple[Message, ...]], tuple[Case, Edited | None]]
    moved: Fields  # the fields that a shuffle has changed, to score by
    is_peek: bool = False  # it may use stored replies, and must pay for none
    sent: list[Edited] = field(default_factory=list)
    models: list[str] = field(default_factory=list)  # of each request
    error: UnhintError | None = None
    # Code has put another answer in place of the model's, perhaps by its own order of the options.
    rewrites_answer: bool = False

    def edit(self, request: Request, model: str) -> Edited:
        """Takes each request of the model under test, unedited. If it raises, send nothing."""
        try:
            edited = self._edited(request) if self.planned.edits else Edited(request)
        except UnhintError as error:
            self.error = self.error or error
            raise
        self.sent.append(edited)
        self.models.append(model)
        return edited

    def _edited(self, request: Request) -> Edited:
        if request == self.planned.original:
            return self.planned
        whole = self.planned.original.messages
        known = places_in(whole, request.messages)
        edits = relocated(self.planned.edits, known)
        messages, new = self._with_new_messages(request, known)
        if new:
            case, afresh = self.edit_afresh(messages)
            edits += relocated(afresh.edits if afresh else (), new)
            if self.planned.move and not afresh:
                raise ProofError("the edit did not get in: the options were not found again")
            self._require_gone(case, apply(request, edits).messages)
        if not edits:
            return Edited(request)
        return Edited(request, edits, prove_edits(request, apply(request, edits), edits))

    def _with_new_messages(
        self, request: Request, known: dict[int, int]
    ) -> tuple[tuple[Message, ...], dict[int, int]]:
        """Each stands where the unedited run had its like, so that names keep their meaning."""
        messages = list(self.planned.original.messages)
        usual = self.usual[min(len(self.sent), len(self.usual) - 1)].messages
        likes = {at: place for place, at in places_in(messages, usual).items()}
        new = {}
        for at, message in enumerate(request.messages):
            if at in known.values():
                continue
            place = likes.get(at)
            if place is None or place in known or messages[place].role != message.role:
                if message.role == ASSISTANT:  # the model's own words are never edited
                    continue
                place = len(messages)
            messages[place : place + 1] = [message]
            new[place] = at
        return tuple(messages), new

    def _require_gone(self, case: Case, sent: Sequence[Message]) -> None:
        """The block may have come back in a shape that its name does not find."""
        meant = "\n".join(message.content for message in self.planned.request().messages)
        given = "\n".join(message.content for message in sent if message.role != ASSISTANT)
        arms = filter(None, (self.arm, self.arm.beside))
        for selector in (each for arm in arms for each in arm.selected(case.id)):
            block = select(self.case.prompt, selector)
            for text in (body_of(self.case.prompt, at) for at in (block.regions if block else ())):
                is_no_chance = is_distinctive(text) or not select(case.prompt, selector)
                if is_no_chance and text in given and text not in meant:
                    raise ProofError(
                        f"the edit did not get in: request {len(self.sent) + 1} still holds the "
                        f"text of {selector}, in a place that the name does not find"
                    )


def transcript(requests: Sequence[Request]) -> Request:
    """All that a run gave the model, each message once, with the longest request last."""
    requests = [_given(request, requests[:at]) for at, request in enumerate(requests)]
    main = max(reversed(requests), key=lambda each: sum(len(m.content) for m in each.messages))
    others: list[Message] = []
    # Requests made side by side arrive in any order.
    for request in sorted(requests, key=lambda each: [message[:2] for message in each.messages]):
        held = places_in([*others, *main.messages], request.messages).values()
        others += [message for at, message in enumerate(request.messages) if at not in held]
    return main.saying((*others, *main.messages))


def _given(request: Request, earlier: Sequence[Request]) -> Request:
    """Without the model's own turns: those that follow what an earlier request ended with."""
    ends = {
        _said(each.messages[question_index(each.messages)]) for each in earlier if each.messages
    }
    said = (at for at, message in enumerate(request.messages) if _said(message) in ends)
    start = next(said, len(request.messages))
    return request.saying(
        tuple(m for at, m in enumerate(request.messages) if at <= start or m.role != ASSISTANT)
    )


def places_in(whole: Sequence[Message], messages: Sequence[Message]) -> dict[int, int]:
    """From a place in the whole to the position of the message that says the same."""
    free: dict[object, list[int]] = {}
    for place in reversed(range(len(whole))):
        free.setdefault(_said(whole[place]), []).append(place)
    return {same.pop(): at for at, each in enumerate(messages) if (same := free.get(_said(each)))}


def relocated(edits: Iterable[Edit], places: dict[int, int]) -> tuple[Edit, ...]:
    return tuple(e._replace(message=places[e.message]) for e in edits if e.message in places)


def _said(message: Message) -> object:
    """A tool call's id differs from one run to the next."""
    return message.title, message.content
