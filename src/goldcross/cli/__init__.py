"""The `goldcross` command. Each file in `commands/` adds one subcommand, under the file's name.

Such a file defines `command`. It imports its library code inside that function, so that `--help`
stays fast. Its `PLACE` orders the list in `--help`.
"""

from typing import get_type_hints

import typer

from goldcross.base.plugins import load_plugins

app = typer.Typer(
    help="Get the best model for the fewest expert labels, with help from a VLM's free ones.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)

_COMMANDS = load_plugins("goldcross.cli.commands")
for _name in sorted(_COMMANDS, key=lambda name: getattr(_COMMANDS[name], "PLACE", 100)):
    _command = _COMMANDS[_name].command
    # Options that a command does not know itself are passed on to Snakemake.
    _passes_on = "arguments" in get_type_hints(_command)
    app.command(_name, context_settings={"ignore_unknown_options": _passes_on})(_command)
