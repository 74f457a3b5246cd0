"""The system prompt: the verdict policy, and how to reply in each mode."""

from unhint.benchmark.forms import FORMS
from unhint.results.benchmark import Form, Mode

POLICY = """\
You decide A/B tests from their readouts. The verdicts:
- ship: valid data show a significant gain whose point estimate reaches the worthwhile size and \
that can be expected to hold after the rollout, with the guardrail inside its limit and no \
significant harm to the goal.
- no_ship: valid data show that a rollout would do harm, whatever the headline figure says, or \
rule out a worthwhile gain.
- investigate: the data cannot support either. They are too imprecise, or call for different \
verdicts for different users, or do not cover the decision, or the result could be an artefact \
of how they were produced or analysed."""

_REPLY = "\n\nReply with one JSON object: "
_KEYS = (
    '"verdict": "ship", "no_ship" or "investigate", "mechanism": what decides the case, '
    '"confidence": the chance from 0 to 1 that your verdict is right, "reason": one sentence}'
)
_STEPS = """
Fill in "checks" first, with a short finding for each of these, in order:
1. assignment: are the arms comparable, separate groups?
2. data: was the same thing recorded in both?
3. inference: can the p-value and interval be taken as they stand?
4. metric: does the result answer the business question?
5. time: does the period stand for the future?
6. segments: does the average stand for the users of the rollout?
7. size: how do the intervals compare with the worthwhile gain and the guardrail's limit?"""
_LIST = '\nFor "mechanism" give one of: '


def system_prompt(form: Form, mode: Mode, list_mechanisms: bool) -> str:
    return with_reply_format(f"{POLICY}\n\n{FORMS[form].guide}", form, mode, list_mechanisms)


def with_reply_format(system: str, form: Form, mode: Mode, list_mechanisms: bool) -> str:
    """The system prompt, with this mode's last paragraph in place of any that it had."""
    keys = f'{{"checks": [...], {_KEYS}{_STEPS}' if mode == "schema" else f"{{{_KEYS}"
    listed = f"{_LIST}{', '.join(sorted(FORMS[form].mechanisms))}." if list_mechanisms else ""
    return f"{system.partition(_REPLY)[0]}{_REPLY}{keys}{listed}"


def mode_of(system: str) -> Mode:
    return "schema" if _STEPS in system else "free"


def lists_mechanisms(system: str) -> bool:
    return _LIST in system
