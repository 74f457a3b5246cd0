"""Arguments, printing and exit status."""

import gc
import sys

from unhint.errors import UnhintError

BAD_INPUT, UNFINISHED = 2, 3


def main() -> None:
    # Cases and replies live until the end, so frequent collections would only walk them again.
    gc.set_threshold(200_000, 50, 100)
    from unhint.cli.commands import app

    # Typer would read every command's flags, to run one.
    named = [each for each in app.registered_commands if [each.name] == sys.argv[1:2]]
    app.registered_commands = named or app.registered_commands
    try:
        app(prog_name="unhint")
    except UnhintError as error:
        from unhint.reporting.wording import visible

        print(f"Error: {visible(str(error))}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    finally:
        # Spares the last collection. Without one, torch's extensions report leaks at exit.
        if "torch" not in sys.modules:
            gc.freeze()
