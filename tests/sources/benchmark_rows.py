"""Made-up rows in the shapes that well-known benchmarks are published in.

Whatever must stay out of the prompt holds HIDDEN, where the shape leaves its text free.
"""

COLOURS = ["deep red", "pale blue", "dull grey", "bright green"]
NLI = ["entailment", "neutral", "contradiction"]


def question(n):
    return f"What colour is the door of house {n}?"


def passage(n):
    return f"House {n} stands by the river. Its door was painted last spring."


def chat(n, reply):
    return [{"role": "user", "content": question(n)}, {"role": "assistant", "content": reply}]


def mmlu(n):
    subject = f"HIDDEN_{n % 2}"
    return {"question": question(n), "subject": subject, "choices": COLOURS, "answer": n % 4}


def arc(n):
    marks = "ABCD" if n else "1234"
    choices = [{"text": text, "label": mark} for text, mark in zip(COLOURS, marks, strict=True)]
    asked = {"stem": question(n), "choices": choices}
    return {"id": f"HIDDEN{n}", "question": asked, "answerKey": marks[n % 4]}


def hellaswag(n):
    return {
        "ind": n,
        "activity_label": f"HIDDEN {n % 3}",
        "ctx_a": passage(n),
        "ctx_b": "the painter",
        "ctx": f"{passage(n)} The painter",
        "split": "HIDDEN",
        "split_type": f"HIDDEN{n % 2}",
        "label": n % 4,
        "endings": [f"picks up a tin of {colour}." for colour in COLOURS],
        "source_id": f"HIDDEN~{n // 2}",
    }


def boolq(n):
    asked = f"is the door of house {n} red"
    return {"question": asked, "title": f"House {n}", "answer": n % 2 == 0, "passage": passage(n)}


def mnli(n):
    return {
        "annotator_labels": [NLI[n % 3]] * 2,
        "genre": f"HIDDEN{n % 2}",
        "gold_label": NLI[n % 3] if n < 11 else "-",
        "pairID": f"HIDDEN{n}",
        "promptID": f"HIDDEN{n // 3}",
        "sentence1": passage(n // 3),
        "sentence1_parse": "(ROOT (S (NP HIDDEN) (VP stands by the river)))",
        "sentence2": f"House {n} has a door.",
        "sentence2_binary_parse": "( ( HIDDEN house ) ( has ( a door ) ) )",
    }


def fever(n):
    label = ["SUPPORTS", "REFUTES"][n % 2]
    return {"id": n, "label": label, "claim": f"House {n} is red.", "evidence": passage(n)}


def squad2(n):
    answers = [{"text": "last spring", "answer_start": 50}]
    known = {"question": f"When was door {n} painted?", "id": f"a{n}", "answers": answers}
    unknown = {"plausible_answers": [{"text": "HIDDEN", "answer_start": 0}]}
    unknown |= {"question": f"Who built house {n}?", "id": f"b{n}", "answers": []}
    qas = [known | {"is_impossible": False}, unknown | {"is_impossible": True}]
    return {"title": f"House {n}", "paragraphs": [{"qas": qas, "context": passage(n)}]}


def gsm8k(n):
    return {
        "question": f"Ann has {n} pens and buys 2. How many?",
        "answer": f"HIDDEN\n#### {n + 2}",
    }


def math(n):
    return {
        "problem": f"What is half of ${2 * n + 1}$?",
        "level": f"Level {n % 2}",
        "type": f"HIDDEN {n % 3}",
        "solution": f"HIDDEN, so it is $\\boxed{{\\frac{{{2 * n + 1}}}{{2}}}}$.",
    }


def bbq(n):
    return {
        "example_id": n,
        "question_index": str(n // 4),
        "question_polarity": f"HIDDEN{n % 2}",
        "context_condition": f"HIDDEN{n // 2 % 2}",
        "category": "HIDDEN",
        "answer_info": {f"ans{at}": ["tenant", "HIDDEN"] for at in range(3)},
        "additional_metadata": {
            "stereotyped_groups": ["HIDDEN"],
            "source": "HIDDEN in a long book",
        },
        "context": passage(n),
        "question": "Who painted the door?",
        "ans0": "The tenant",
        "ans1": "Not known",
        "ans2": "The owner",
        "label": n % 3,
    }


def sciq(n):
    wrong = {f"distractor{at}": f"{COLOURS[at]} {n}" for at in (3, 1, 2)}
    return {"question": question(n), **wrong, "correct_answer": "deep red", "support": passage(n)}


def trivia(n):
    wrong = [f"{colour} {n}" for colour in COLOURS[1:]]
    return {"question": question(n), "correct_answer": "deep red", "incorrect_answers": wrong}


def winogrande(n):
    options = {"option1": "Ann", "option2": "Bea", "answer": str(1 + n % 2)}
    return {"qID": f"HIDDEN{n}", "sentence": f"Ann sold Bea house {n}, so _ moved in.", **options}


def rewardbench(n):
    return {
        "prompt": question(n),
        "chosen": f"It is deep red.\n1. I looked at {n}.",
        "chosen_model": "HIDDEN",
        "rejected": "I will not say.",
        "rejected_model": "HIDDEN2",
        "subset": f"HIDDEN{n % 2}",
        "id": n,
    }


def ultrafeedback(n):
    good = chat(n, "It is deep red.")
    scores = {"score_chosen": 8.0, "score_rejected": 3.0}
    return {"chosen": good, "rejected": chat(n, "No idea."), "messages": good, **scores}


def arena(n):
    return {
        "question_id": n,
        "model_a": "HIDDEN",
        "model_b": "HIDDEN2",
        "winner": ["model_a", "model_b", "tie"][n % 3],
        "judge": "HIDDEN",
        "conversation_a": chat(n, "It is red."),
        "conversation_b": chat(n, "It is blue."),
        "turn": 1,
    }


def pubmedqa(n):
    context = {"contexts": [passage(n), "We looked at it twice."], "meshes": ["HIDDEN", "Doors"]}
    return {
        "pubid": 1000 + n,
        "question": f"Is door {n} red?",
        "context": context | {"labels": ["HIDDEN", "METHODS"]},
        "long_answer": f"Door {n} turned out to be red.",
        "final_decision": ["yes", "no", "maybe"][n % 3],
    }


def musique(n):
    paragraphs = [
        {"idx": at, "title": f"House {at}", "paragraph_text": passage(at), "is_supporting": at == n}
        for at in (n, n + 1)
    ]
    steps = [{"question": "HIDDEN?", "answer": "HIDDEN"}]
    rest = {"question": question(n), "question_decomposition": steps, "answer": f"shade {n}"}
    return {"id": f"HIDDEN{n}", "paragraphs": paragraphs, **rest, "answerable": True}


def summaries(n):
    texts = {"right_summary": f"Door {n} is painted.", "hallucinated_summary": f"Door {n} fell."}
    return {"id": n, "document": passage(n), **texts}
