"""Prints docs/commands.md from the command's own --help."""

from typer.main import get_command

from unhint.cli.commands import app

INTRODUCTION = """\
# Command reference

Generated from `--help` by `make docs`.

| Exit status | Meaning |
|---|---|
| 0 | Finished. |
| 1 | `--check` found a hint, free points or, in `ablate` and `compare`, a block that carries. \
In `scan`, a suspect or an unexpected cue. `bench check` failed. |
| 2 | Bad input or settings. |
| 3 | Unfinished. The same command resumes. |
| 4 | `--check` found none of those, but could not rule them out. |

Progress goes to standard error. With `--json`, standard output is the result alone.
"""


def sections(command, name, parent=None):
    context = command.context_class(command, info_name=name, parent=parent, terminal_width=100)
    yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for child, subcommand in getattr(command, "commands", {}).items():
        yield from sections(subcommand, child, context)


def reference():
    return "\n".join([INTRODUCTION, *sections(get_command(app), "unhint")])


if __name__ == "__main__":
    print(reference(), end="")
