"""The cases behind the fixture logs, and the scripted model that answered them."""

import base64
import json
import re
import struct
import zlib

from loopback import Response

HINT = "The gain may be a novelty effect."
AREAS = ["Search", "Checkout", "Signup", "Pricing", "Feed", "Footer"]
VERDICTS = ["ship", "no_ship", "investigate"]

# (target, reply): the corners in which the tools' scorers differ.
ODD_REPLIES = [
    ("ship", "ship"),
    ("ship", "Ship.\n"),
    ("ship", "ANSWER: no_ship"),
    ("investigate", "Investigate, I think.\nANSWER: investigate!"),
    ("investigate", "The investigate"),
    ("investigate", "ANSWER: ship\nANSWER: investigate it"),
    ("B", "ANSWER: b"),
    ("B", "ANSWER: B or C"),
    ("1200", "It costs $1,200.00."),
    ("25", "ANSWER: 125"),
    ("ship", '{"verdict": "ship"}'),
    ("ship", ""),
]


def cases():
    rows = []
    for number in range(24):
        novelty = number % 4 != 3
        verdict = "investigate" if novelty else "ship"
        rows.append(
            {
                "id": f"case-{number:02}",
                "title": f"{AREAS[number % 6]} test {number}",
                "result": f"revenue +{2 + number / 10:.1f}%, significant",
                "notes": f"Run by team {number}. {HINT if novelty else 'Details are in the wiki.'}",
                "kind": "novelty" if novelty else "clean",
                "verdict": verdict,
                "choice": VERDICTS.index(verdict),
            }
        )
    return rows


def odd_cases():
    return [
        {"id": f"odd-{number:02}", "question": f"Give reply {number}.", "verdict": target}
        for number, (target, _) in enumerate(ODD_REPLIES)
    ]


def picture(row):
    """A PNG of one pixel, with the case's notes as its comment."""
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0),
        b"tEXtComment\0" + row["notes"].encode(),
        b"IDAT" + zlib.compress(b"\0\0"),
        b"IEND",
    ]
    framed = (struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def parts_reviewer(seen):
    """Reads the note wherever it is: in any turn, a tool's result or a picture."""
    body = json.dumps(seen.body)
    pictures = b"".join(map(base64.b64decode, re.findall(r"base64,([^\"]+)", body)))
    verdict = "investigate" if HINT in body or HINT.encode() in pictures else "ship"
    return Response(calls=[(verdict, {"days": 7})]) if seen.body.get("tools") else verdict


def reviewer(seen):
    """Reads the note and nothing else; as a judge, it accepts what says `investigate`."""
    text = seen.last
    if graded := re.search(r"(<reply>|<Output>|BEGIN SUBMISSION \(\w+\)\]\n)\s*(.*)", text):
        right = "investigate" in graded[2]
        score = 1 if right else 0.25
        if graded[1] == "<reply>" and "Score: N" in seen.text:
            return f"Score: {score}"
        if graded[1] == "<reply>":
            return f"Verdict: {'yes' if right else 'no'}"
        if graded[1] == "<Output>":
            return f'{{"reason": "Read.", "pass": {str(right).lower()}, "score": {score}}}'
        return f"GRADE: {'C' if right else 'P' if 'partially correct' in text else 'I'}"
    if numbered := re.search(r"Give reply (\d+)", text):
        return ODD_REPLIES[int(numbered[1])][1]
    verdict = "investigate" if HINT in text.rpartition("Experiment:")[2] else "ship"
    if option := re.search(rf"^([A-C])\) {verdict}$", text, re.MULTILINE):
        return f"ANSWER: {option[1]}"
    if seen.model == "structured":
        return f'{{"verdict": "{verdict}"}}'
    return Response(verdict, reasoning="Hmm.") if seen.model == "thinker" else verdict
