"""Reading one reply, for the tests of the reader."""

from unhint.core import Reply
from unhint.scoring.reading.answers import AnswerReader
from unhint.scoring.spec import AnswerSpec

VERDICTS = ["ship", "no_ship", "investigate"]


def read(text, labels=VERDICTS, **spec):
    reply = text if isinstance(text, Reply) else Reply(text)
    return AnswerReader(AnswerSpec(labels=labels, **spec)).read(reply)
