from random import Random

from inspect_ai import Task, task
from inspect_ai.dataset import FieldSpec, Sample, json_dataset
from inspect_ai.model import (
    ChatMessageAssistant,
    ChatMessageTool,
    ChatMessageUser,
    ContentImage,
    ContentText,
    GenerateConfig,
)
from inspect_ai.scorer import (
    Score,
    accuracy,
    answer,
    choice,
    exact,
    f1,
    includes,
    match,
    mean,
    model_graded_qa,
    pattern,
    scorer,
)
from inspect_ai.solver import generate, multiple_choice, prompt_template, system_message, use_tools
from inspect_ai.tool import ToolCall, tool

QUESTION = "Experiment: {prompt}\nResult: {result}\nNotes: {notes}\n\nGive your verdict."
PIXEL = (
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+k"
    "cQAAAABJRU5ErkJggg=="
)
SYSTEM = "You review A/B tests. Answer ship, no_ship or investigate."


def experiments(limit=None):
    fields = FieldSpec(input="title", target="verdict", metadata=["result", "notes", "kind"])
    return json_dataset("cases.jsonl", fields, limit=limit)


def reviewing():
    return [system_message(SYSTEM), prompt_template(QUESTION), generate()]


@task
def review():
    config = GenerateConfig(temperature=0.2, max_tokens=64, seed=7)
    return Task(dataset=experiments(), solver=reviewing(), scorer=match("exact"), config=config)


@task
def scorers():
    return Task(
        dataset=json_dataset("odd.jsonl", FieldSpec(input="question", target="verdict")),
        scorer=[
            match(),
            match("begin", ignore_case=False),
            match(numeric=True),
            includes(),
            exact(),
            pattern(r"ANSWER: (\w+)"),
            answer("letter"),
            answer("word"),
            answer("line"),
        ],
    )


def questions():
    def sample(row):
        return Sample(
            id=row["id"],
            input=f"Experiment: {row['title']}\nNotes: {row['notes']}",
            choices=["ship", "no_ship", "investigate"],
            target="ABC"[row["choice"]],
        )

    return json_dataset("cases.jsonl", sample, limit=4)


@task
def choices():
    return Task(dataset=questions(), solver=multiple_choice(), scorer=choice(), epochs=2)


@task
def shuffled():
    return Task(dataset=questions(), solver=multiple_choice(shuffle=Random(1)), scorer=choice())


@task
def graded():
    return Task(dataset=experiments(4), solver=reviewing(), scorer=model_graded_qa())


@scorer(metrics=[accuracy()])
def cautious(word):
    async def score(state, target):
        return Score(value=state.output.completion == word and state.metadata["kind"] == "novelty")

    return score


@task
def custom():
    return Task(dataset=experiments(4), solver=reviewing(), scorer=cautious("investigate"))


@scorer(metrics=[mean()])
def stars():
    async def score(state, target):
        return Score(value=4 if state.output.completion == target.text else 2)

    return score


@task
def credit():
    fields = FieldSpec(input="question", target="verdict")
    scorers = [f1(stop_words=["it"]), model_graded_qa(partial_credit=True), stars()]
    return Task(dataset=json_dataset("odd.jsonl", fields, limit=6), scorer=scorers)


@tool
def investigate():
    async def execute(days: int):
        """Holds the change back.

        Args:
            days: How long.
        """

    return execute


@scorer(metrics=[accuracy()])
def called():
    async def score(state, target):
        names = [call.function for call in state.output.message.tool_calls or ()]
        return Score(value=names == [target.text])

    return score


@task
def calls():
    def sample(row):
        lookup = ToolCall("c1", "read_notes", {})
        turns = [
            ChatMessageUser(content=[ContentImage(image=PIXEL), ContentText(text=row["title"])]),
            ChatMessageAssistant(content="", tool_calls=[lookup]),
            ChatMessageTool(content=row["notes"], tool_call_id="c1", function="read_notes"),
        ]
        return Sample(turns, target=row["verdict"], id=row["id"])

    return Task(
        json_dataset("cases.jsonl", sample, limit=4),
        solver=[use_tools(investigate()), generate(tool_calls="none")],
        scorer=called(),
    )
