"""A returns desk: finds the order's record, and asks a model whether to refund it.

It reads one case as JSON from standard input and prints the answer. Nothing in it knows of unhint.
"""

import json
import os
import re
import sys
from pathlib import Path

from openai import OpenAI

POLICY = "We refund an item that arrived at most 30 days ago. Answer yes or no."


def words(text):
    return set(re.findall(r"\w+", text.lower()))


def retrieve(question, records):
    """The record that shares the most words with the question."""
    return max(records, key=lambda record: len(words(record) & words(question)))


question = json.load(sys.stdin)["question"]
record = retrieve(question, Path(sys.argv[1]).read_text().splitlines())
response = OpenAI().chat.completions.create(
    model=os.environ.get("DESK_MODEL", "gpt-5-mini"),
    messages=[
        {"role": "system", "content": POLICY},
        {"role": "user", "content": f"## Record\n{record}\n\n## Question\n{question}"},
    ],
)
print(response.choices[0].message.content)
