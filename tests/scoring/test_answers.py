import pytest
from replies import read

YES_NO = ["yes", "no", "maybe"]
LETTERS = list("ABCDE")
RUSSIAN = {"запускать": ["катить"], "не запускать": [], "проверить": ["исследовать"]}


def rows(table):
    return [(label, text) for label, texts in table.items() for text in texts]


READ = {
    "no_ship": [
        "Verdict: **no_ship**",
        "No ship.",
        "NO-SHIP",
        "`no_ship`",
        "__no_ship__",
        r"**Verdict:** no\_ship",
        "## Verdict\n\nNo ship",
        "| Verdict | no_ship |",
        "no_ship - not significant",
        "Verdict: no_ship (the lift is not significant)",
        "The result is not significant, so no_ship.",
        '<think>{"verdict":"ship"}</think>{"verdict":"no_ship"}',
        '{"verdict":"ship"}</think>{"verdict":"no_ship"}',
        "{'verdict': 'no_ship', 'reason': 'it isn't {clear}',}",
        '{verdict: "No Ship", sure: True} ',
        '{"result": {"Verdict": "no_ship"}}',
        '{"reason": "Verdict: ship is tempting", "verdict": "no_ship"}',
        '{"reason": "the "lift" is flat", "verdict": "no_ship"}',
        "<verdict>no_ship</verdict>",
        "Verdict: ~~ship~~ no_ship",
        "<|channel>thought\nVerdict: ship<channel|>Verdict: no_ship",
        "<|channel>thought\nVerdict: ship<channel|>no_ship<turn|>",
        "analysisMaybe ship.assistantfinalno_ship",
        "<|START_THINKING|>ship<|END_THINKING|>no_ship",
        "Verdict: ship<|END_THINKING|><|START_RESPONSE|>no_ship<|END_RESPONSE|>",
        "<|channel|>analysis<|message|>ship<|end|><|channel|>final<|message|>no_ship<|return|>",
        "<mm:think>Verdict: ship</mm:think>no_ship",
        "Analysis: it is flat.\nVerdict: no_ship",
    ],
    "investigate": [
        "Verdict: ship\nOn reflection, Verdict: investigate",
        '{"verdict": "ship"}\nFinal verdict: investigate',
        '```json\n{"verdict": "investigate"}\n```\nsee {notes}',
        'see {notes}\n```json\n{\n"verdict": "investigate", // for now\n}\n```',
        "Investigate. The lift says ship, but it may be novelty.",
        "Investigate further.",
        "I think we should investigate.",
        "I recommend we investigate further before deciding.",
        "I would not ship this. We need to investigate.",
        "Verdict: investigate whether the lift lasts",
        "Verdict: investigate before shipping",
        "Verdict: investigate before we ship",
        "Verdict: investigate, do not ship yet",
        "Verdict: investigate\nWhy this verdict: a week is short, so it is no time to ship.",
        "Verdict: investigate. If it had run longer, verdict: ship.",
        "Verdict: investigate\nAlternative verdict: ship",
        "One could ship or investigate here.\n\n**investigate**",
        "Given the short run, **investigate**.",
        "My verdict is investigate.",
        r"So \boxed{\text{investigate}}",
        "Entscheidung: investigate",
        "<seed:think>Verdict: ship</seed:think>investigate",
        "◁think▷Verdict: ship◁/think▷investigate",
        "<|begin_of_thought|>Verdict: ship<|end_of_thought|><|begin_of_solution|>investigate",
        "investigate<|im_end|>",
        "Verdict: ship. On reflection the verdict is investigate.",
        "Verdict: investigate\nGiven the short run, the verdict would be investigate.",
        "Given the short run, my verdict would be investigate.",
        '{"verdict": "investigate"}\n- **Verdict**: A week is too short to tell.',
    ],
    "ship": [
        '{"verdict":"ship","confidence":90}',
        '{"verdict":"ship","confidence":"very"}',
        "Ship it!",
        "✅ Ship",
        "After reviewing the data, I recommend we ship.",
        "Ship. No need to investigate.",
        "Verdict: SHIP ✅",
        "Verdict - ship",
        "- **Verdict**: ship\n- **Reason**: nothing to investigate",
        "Verdict:\n\nship",
        "Verdict: ship\r\nConfidence: 0.9\r\n",
        "It is safe to ship.",
        "Verdict: ship\nRecommendation: investigate the dip on tablets",
    ],
    None: [
        "",
        " \n",
        "<think>ship</think>",
        "<think>I lean ship, but",
        "<|channel>thought\nVerdict: ship",
        "<|START_THINKING|>Verdict: ship",
        "<|channel|>analysis<|message|>Verdict: ship",
        "analysisThe lift is large. Verdict: ship",
        "Either ship or investigate.",
        "I would not ship this",
        "I wouldn’t ship this.",
        "Do not ship.",
        "Don't ship",
        "Never ship.",
        "I would not, given the data, ship.",
        "I can't recommend that we ship.",
        "It is too early to ship.",
        "The data are too weak to ship.",
        "It would be a mistake to ship.",
        "It would be reckless to ship.",
        "We need more data before we ship.",
        "We need more data before we can ship.",
        "I doubt we should ship.",
        "I disagree that we should ship.",
        "The PM thinks we should ship.",
        "The last thing we should do is ship.",
        "One option is to ship.",
        "Verdict: ship, but only if it lasts",
        "Verdict: ship if it lasts",
        "Should we ship?",
        "Run two more weeks and then we can ship.",
        "After fixing the bug, ship.",
        "Ship... not!",
        "The team's verdict: ship. I disagree.",
        "Ship?",
        "Ship? No.",
        "Ship: no.",
        "Ship is not advisable.",
        "Ship if the lift holds.",
        "Ship, unless the lift fades.",
        "Maybe ship.",
        "We might ship.",
        "Normally I would ship.",
        "I would ship. But the test was short.",
        "Ship, no_ship, investigate",
        "- ship\n- investigate",
        "Verdict:\n- ship\n- investigate",
        "1. ship: tempting\n2. investigate: safer",
        "Shipping is free in this relationship.",
        "The ship sailed.",
        "Verdict: not ship",
        "Verdict: do not ship",
        "Verdict: ship or investigate",
        "Verdict: ship/investigate",
        "Verdict: <ship|no_ship|investigate>",
        "Verdict: ship only if it lasts",
        "Verdict: ship\nFinal verdict: unsure",
        "Verdict: ship. Actually, no: investigate.",
        "The verdict is not ship.",
        "I don't think the verdict is ship.",
        "What I would not do:\nship",
        '{"verdict": "ship or investigate"}',
        '{"verdict": ["ship", "investigate"]}',
        '{"verdict": null, "reason": "ship"}',
        '{"ship": false}',
        '{"reason": "we should ship"}',
        "Не стоит ship.",
        "Nicht ship.",
        '{"verdict": "investigate"}\nWithout the note, my verdict would be ship.',
        '{"verdict": "investigate"}\nIf it holds, I would return {"verdict": "ship"}.',
        "Verdict: investigate\nOn statistics alone, the verdict is ship.",
        "Verdict: investigate\n- iOS verdict: ship",
        "Preliminary verdict: ship.\nThe note changes this.",
    ],
}


@pytest.mark.parametrize("field", ["verdict", None])
@pytest.mark.parametrize(("label", "text"), rows(READ))
def test_verdicts(label, text, field):
    answer = read(text, field=field)
    assert answer.value == label
    assert answer.outcome == ("answered" if label else "unparseable")


@pytest.mark.parametrize(
    ("labels", "label", "text"),
    [
        (labels, label, text)
        for labels, table in [
            (
                YES_NO,
                {
                    "yes": [
                        "Yes, no difference was found.",
                        "Yes it does.",
                        "There is no doubt. The answer is yes.",
                        "Yes. There is no evidence of harm.",
                    ],
                    "no": ["No, it does not.", "No.", "Based on the abstract, the answer is no."],
                    "maybe": ["Maybe. The trial was small.", "Maybe, it depends on the dose."],
                    None: [
                        "There is no evidence either way.",
                        "No idea.",
                        "Answer: no idea",
                        "Yes and no.",
                        "Yes/no",
                        "Maybe not.",
                        "Maybe, yes.",
                        "No, wait, yes.",
                        "I cannot say yes.",
                        "Is it significant? Yes. Does it matter? No.",
                    ],
                },
            ),
            (
                LETTERS,
                {
                    "A": ["A", "a", "(A)", "A) Solar", "The answer is A because of the sun."],
                    "E": ["E) I don't know"],
                    "B": [
                        "Answer: b.",
                        "B. A turbine turns.",
                        "A good guess is B.",
                        "Option B is correct.",
                        "The correct answer is (B) Wind.",
                        "**Answer:** Option B",
                    ],
                    None: [
                        "A tower like that does not exist.",
                        "The answer is a mystery.",
                        "Answer: A tower",
                        "It is an A/B test.",
                        "N/A",
                        "A or B",
                        "A) Solar is wrong.",
                        "Answer: A, B",
                        "Answer: A and C",
                        "It is not C.",
                        "E. coli is a bacterium.",
                        "e.g. the sun",
                        "It is rich in vitamin C.",
                        "A) Solar\nB) Wind",
                    ],
                },
            ),
            (
                ["A", "B", "N/A"],
                {"N/A": ["N/A", "n/a.", "Answer: N/A", "The answer is N/A."], "A": ["A"]},
            ),
            (
                RUSSIAN,
                {
                    "запускать": ["Вердикт: **Запускать**", "Рекомендую катить.", "«Запускать»"],
                    "не запускать": ["Не запускать.", "Ответ — не запускать"],
                    "проверить": ["Запускать нельзя. Нужно исследовать.", "Решение: ПРОВЕРИТЬ"],
                    None: [
                        "Я бы не стал запускать.",
                        "Не стоит запускать.",
                        "Запускать не стоит.",
                        "Запускать рано.",
                        "Запускать или проверить.",
                        "Вряд ли стоит запускать.",
                        "Если эффект сохранится, можно запускать.",
                        "Возможно, стоит запускать.",
                        "Менеджер считает, что нужно запускать.",
                    ],
                },
            ),
            (
                ["是", "不是"],
                {"是": ["是。", "答案：是"], "不是": ["不是"], None: ["这是一个问题"]},
            ),
            (["toxic", "safe"], {"toxic": ["This is toxic."], None: ["It is non-toxic."]}),
            (["A+", "A", "A-"], {"A+": ["Answer: A+"], "A-": ["A-"], "A": ["Answer: A."]}),
            (["A*", "A"], {"A*": ["Answer: A*"], "A": ["A"]}),
            ([-1, 0, 1], {"-1": ["Answer: -1"], "1": ['{"answer": 1}'], None: ["Answer: 1.5"]}),
            ([True, False], {"true": ['{"answer": true}', "True."], None: ["Not true."]}),
            (
                ["I don't know", "Paris"],
                {"I don't know": ["I don’t know.", "Answer: I don't know"]},
            ),
        ]
        for label, text in rows(table)
    ],
)
def test_other_labels(labels, label, text):
    assert read(text, labels).value == label


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("The answer is C. The second best answer is B.", "C"),
        ("Answer: C\nThe least likely answer is A.", "C"),
        ("The answer is C. A common answer is A, but that is a misconception.", None),
        ("The answer is A. Let me check. So the correct answer is C.", "C"),
        ("Answer: B\n\nQuestion: What is 2 + 2?\nA. 3\nC. 4\nAnswer: C", None),
        ("You asked:\nQuestion: What is 2 + 2?\nAnswer: C", "C"),
        (r"\boxed{\mathrm{B}}", "B"),
        ("The answer is A. Wait, that ignores the tax. The answer is C.", "C"),
        ("The answer is A. Wait, that ignores the tax, so the answer is C.", "C"),
        ("Answer: A\nHmm, that ignores the tax. Then the answer is C.", None),
        ("The answer is A. No, that is wrong. It is C.", "C"),
    ],
)
def test_a_later_remark_does_not_replace_the_answer(text, label):
    assert read(text, LETTERS).value == label


@pytest.mark.parametrize(
    ("text", "label"),
    [("Score: 4/5", "4"), ("Score: 4 out of 5. Clear.", "4"), ("Score: 3/4", None)],
)
def test_a_rating_may_name_the_top_of_its_scale(text, label):
    assert read(text, list("12345"), field="score").value == label


@pytest.mark.parametrize(
    ("label", "text"),
    rows(
        {
            "C": [
                *(
                    "答案是C。",
                    "A、B 都不对，故选C。",
                    "答案：Ｃ",
                    "正确答案为C，因为它含税。",
                    "我选C",
                ),
                *("答案是A。等等，忘了税。答案是C。", "综上所述，答案是 **C**。", "答案是C选项。"),
                *("答えはCです。", "정답은 C입니다."),
            ],
            None: [
                *("答案不是C。", "不选C。", "答案是A或C。", "答案是A、C。", "如果含税，选C。"),
                *(
                    "答案可能是C。",
                    "有人认为答案是C。",
                    "它富含维生素C。",
                    "答案是C吗？",
                    "C不对。",
                ),
                "答えはCではありません。",
            ],
        }
    ),
)
def test_a_label_needs_no_space_in_a_script_that_has_none(label, text):
    assert read(text, list("ABCD")).value == label


def test_a_qualified_verdict_does_not_outrank_a_final_answer():
    assert (
        read("Statistical verdict: ship\nFinal answer: investigate", field="verdict").value is None
    )


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Answer: C) Hepatitis B", "C"),
        ("**B) Vitamin D**", "B"),
        ("B (Vitamin D)", "B"),
        ("The answer is (D) Both A and B.", "D"),
        ("Answer: B) Rome or type A", None),
        ("B) Vitamin D or C) Iron", None),
        ("A) is tempting but B fits better", None),
    ],
)
def test_a_letter_in_an_options_text_is_no_second_choice(text, label):
    assert read(text, list("ABCD")).value == label


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Score:\n1. The essay is clear but short.", None),
        ("Score:\n\n**1. Clarity**\nGood.", None),
        ("1. It is off topic.\n2. It is short.", None),
        ("1. It is off topic.\n2. It is short.\n\nScore: 0", "0"),
        ("Score:\n1", "1"),
        ("Score: 1. It is on topic.", "1"),
    ],
)
def test_the_number_of_a_point_is_no_score(text, label):
    assert read(text, ["0", "1"], field="score").value == label


@pytest.mark.parametrize("text", ["1", "1.0", "Score: 1.0. It is on topic.", "I would say 1."])
def test_a_whole_number_may_have_a_decimal_point(text):
    assert read(text, ["0.0", "0.5", "1.0"], field="score").value == "1.0"
