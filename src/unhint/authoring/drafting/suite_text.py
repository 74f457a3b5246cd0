"""The text of a first suite file."""

import re
from collections.abc import Iterator, Sequence
from textwrap import indent

from unhint.authoring.drafting.answers import NO_ANSWER, Gold
from unhint.authoring.drafting.columns import Column
from unhint.authoring.drafting.jinja_text import literal, member, presence_test, quoted, reference
from unhint.authoring.drafting.material import passage_members
from unhint.authoring.drafting.options import Options
from unhint.authoring.drafting.roles import Roles
from unhint.sources.names import variable

PLAIN_SCALAR = re.compile(r"(?!null$|Null$|NULL$)[\w./][\w./-]*")
ABSTENTION = r"(?i)\bN/A\b"


def suite_text(cases: str, roles: Roles) -> str:
    return "\n".join(_lines(cases, roles)) + "\n"


def block_name(column: Column) -> str:
    return ".".join([variable(column.path[0]), *column.path[1:]])


def _lines(cases: str, roles: Roles) -> Iterator[str]:
    yield "# A first guess by `unhint init`. Make the prompt and the metric those of your eval."
    yield f"cases: {_scalar(cases)}"
    yield _field_key("id", roles.id, "names each case")
    yield _field_key("by", roles.by, "gives results per group as well as overall")
    yield _field_key("cluster", roles.cluster, "marks cases that are not independent")
    yield ""
    if roles.messages:
        yield _field_key("messages", roles.messages, "holds each case's chat")
    else:
        yield "# A Jinja template. Each field and each section is a block that can be dropped."
        yield "prompt: |"
        yield indent(
            "\n\n".join([*_sections(roles), f"## Task\n{_question(roles)}{_form(roles.gold)}"]),
            "  ",
        )
    yield ""
    yield from _scoring(roles.gold)
    yield ""
    if names := [column.name for column in roles.material.options]:
        yield f"options: {_sequence(names) if names[1:] else _scalar(names[0])}"
    yield "# The blocks without which nobody could answer. They count as evidence."
    yield _blocks_key("needs", roles.material.needs)
    yield "# The blocks that the eval is meant to be answered from. Any other may be a hint."
    yield _blocks_key("evidence", roles.material.evidence)
    yield ""
    yield "# Sent to the model as they are."
    yield "# params: {max_tokens: 512}"


def _field_key(key: str, column: Column | None, purpose: str) -> str:
    setting = f"{key}: {_scalar(column.name)}" if column else f"# {key}: FIELD"
    return f"{setting}  # {purpose}"


def _blocks_key(key: str, columns: Sequence[Column]) -> str:
    return f"{key}: {_sequence([*map(block_name, columns)])}" if columns else f"# {key}: [BLOCK]"


def _sections(roles: Roles) -> Iterator[str]:
    options = roles.gold.options if roles.gold else None
    apart = options.columns if options and options.columns[1:] else ()
    # A question comes before what answers it, wherever the file keeps that.
    last = [each for each in roles.shown if each in apart or each.name == roles.judged]
    shown = [*(each for each in roles.shown if each not in last), *last]
    heads = {column: "Options" if column in apart else column.path[0] for column in shown}
    for head in dict.fromkeys(heads.values()):
        columns = [column for column in roles.shown if heads[column] == head]
        columns.sort(key=lambda column: apart.index(column) if column in apart else -1)
        lines = [_line(column, options, roles.shown) for column in columns]
        yield f"## {literal(head)}\n" + "\n".join(lines)


def _line(column: Column, options: Options | None, columns: Sequence[Column]) -> str:
    name = reference(column.path)
    label = f"{literal('.'.join(column.path[1:]))}: " if column.path[1:] else ""
    if options and column in options.columns and options.columns[1:]:
        mark = literal(options.labels[options.columns.index(column)])
        # After "1. ", a text with a numbered list of its own would have no clear end.
        is_long = any("\n" in text for each in options.columns for text in map(str, each.present))
        text = f"\n### Option {mark}\n" if is_long else f"{mark}. "
        text += f"{{{{ {name} }}}}"
        if not column.is_complete:
            test = f'{presence_test(column, columns)} and {name} != ""'
            return f"{{%- if {test} %}}\n{text}\n{{%- endif %}}"
    elif options and options.marks and column in options.columns:
        option = f"{{{{ {options.marks.expression} }}}}. {{{{ {options.texts.expression} }}}}"
        text = f"{{% for option in {name} %}}{option}\n{{% endfor %}}"
    elif members := passage_members(column):
        parts = "".join(f"{{{{ {member('passage', key)} }}}}\n" for key in members)
        text = f"{{% for passage in {name} %}}{parts}\n{{% endfor %}}"
    elif column.is_nested or not all(isinstance(value, list) for value in column.present):
        text = f"{label}{{{{ {name} }}}}"
    else:
        is_run_on = column.is_terse and not any("," in str(item) for item in column.items)
        separator = quoted(", " if is_run_on else "\n")
        text = f"{label}{{{{ {name} | join({separator}) }}}}"
    if None in column.values:
        return f"{{%- if {presence_test(column, columns)} %}}\n{text}\n{{%- endif %}}"
    return text


def _question(roles: Roles) -> str:
    if roles.judged:
        return f"Is the {literal(roles.judged.replace('_', ' '))} right? "
    are_compared = roles.gold and roles.gold.options and roles.gold.options.are_compared
    return "Which of them is best? " if are_compared else ""


def _form(gold: Gold | None) -> str:
    if gold is None:
        return "Answer briefly. If the answer cannot be known, reply N/A."
    if gold.if_answered:
        return f"Reply with the answer alone. If there is none, reply {NO_ANSWER}."
    if not gold.labels:
        return "Reply with the answer alone."
    return f"Reply with exactly one of: {', '.join(map(literal, gold.labels))}."


def _scoring(gold: Gold | None) -> Iterator[str]:
    if gold and gold.labels:
        yield "answer:"
        yield f"  labels: {_sequence(gold.labels)}"
    else:
        yield "# Without labels the answer is the reply's text."
        yield "# answer: {labels: [yes, no]}"
    yield "metrics:  # each takes equals, one_of, matches, judge or python"
    if gold is None:
        yield "  abstains:"
        yield f"    matches: {_scalar(ABSTENTION)}"
        return
    yield "  accuracy:"
    yield from (f"    # {' '.join(question.split())}" for question in gold.questions)
    yield f"    equals: {_scalar(gold.equals)}"
    if scored := gold.scored:
        where = f"{_scalar(gold.column.name)}: {_sequence(scored)}"
        yield f"    where: {{{where}}}  # leaves out the cases that have no gold answer"


def _scalar(text: str) -> str:
    if PLAIN_SCALAR.fullmatch(text):
        return text
    return "'" + text.replace("'", "''") + "'" if text.isprintable() else quoted(text)


def _sequence(texts: Sequence[str]) -> str:
    return f"[{', '.join(map(_scalar, texts))}]"
