"""Prints docs/commands.md from the command's own --help."""

from collections import Counter

from typer.main import get_command

from unhint.cli.commands import app

INTRODUCTION = """\
# Command reference

Generated from `--help` by `make docs`. Every command takes `--help` and `--json`, which leaves \
only the result on standard output. `unhint --version` prints the version.

## Exit status

| Status | Meaning |
|---|---|
| 0 | Finished. With `--check`: the [verdict](findings.md#verdict) is `clear`, `scan` found \
nothing, or it was a dry run. |
| 1 | With `--check`: `hint`, `shortcut`, `carries` or `free_points`; in `scan`, a suspect or an \
unexpected cue. Or `bench check` failed. |
| 2 | Bad input or settings. |
| 3 | Unfinished, whatever was found. The same command resumes. |
| 4 | With `--check`: `inconclusive`, or a ladder's run, which has no verdict. |
"""
EVERYWHERE = ("help", "json")
SHARED_BY = 3  # a flag that so many commands have is explained once


def commands(command, name, parent=None):
    context = command.context_class(command, info_name=name, parent=parent)
    if not hasattr(command, "commands"):
        yield context
    for child, subcommand in getattr(command, "commands", {}).items():
        yield from commands(subcommand, child, context)


def records(context):
    """(spelling, explanation) for each argument and flag."""
    parameters = (each for each in context.command.params if each.name not in EVERYWHERE)
    found = (each.get_help_record(context) for each in parameters)
    return [(name.removesuffix(" <path>"), " ".join(text.split())) for name, text in found]


def listing(rows):
    width = max(len(name) for name, _ in rows)
    return "```text\n" + "".join(f"{name:{width}}  {text}\n" for name, text in rows) + "```\n"


def sections():
    contexts = list(commands(get_command(app), "unhint"))
    counts = Counter(record for context in contexts for record in records(context))
    shared = [record for record, count in counts.items() if count >= SHARED_BY]
    yield INTRODUCTION
    yield "## Shared arguments\n"
    yield listing(sorted(shared, key=lambda record: record[0].startswith("-")))
    for context in contexts:
        names = [name for name, _ in records(context) if not name.startswith("-")]
        yield f"## {' '.join([context.command_path, *names])}\n\n{context.command.help}\n"
        if own := [record for record in records(context) if record not in shared]:
            yield listing(own)
        flags = (each[0].split()[0].rstrip(",") for each in records(context) if each in shared)
        if flags := [flag for flag in flags if flag.startswith("-")]:
            yield f"Shared: `{' '.join(flags)}`\n"


def reference():
    return "\n".join(sections())


if __name__ == "__main__":
    print(reference(), end="")
