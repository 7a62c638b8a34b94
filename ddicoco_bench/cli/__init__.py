"""The `ddicoco-bench` command. Each subcommand imports its work only when it runs."""

import atexit
import gc
import sys
from collections import Counter
from importlib import import_module
from typing import Any

import click

from ddicoco_bench.errors import InputError, printable

PURPOSES = {
    "Try it": ("demo",),
    "Audit predictions": ("score", "compare", "table"),
    "Run or train a model": ("predict", "intervene", "baseline", "reproduce"),
    "Bring your own images": ("manifest", "contrast", "label", "agreement"),
    "Get the data": ("annotations", "prepare", "cache"),
    "Join the leaderboard": ("submit", "check-submission", "leaderboard"),
}
COMMANDS = [name for names in PURPOSES.values() for name in names]


class Commands(click.Group):
    """Each command is the function `command` of the module of its name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        longest = max(map(len, COMMANDS))
        for purpose, names in PURPOSES.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(purpose):
                formatter.write_dl(
                    [
                        (f"{c.name:{longest}}", c.get_short_help_str(formatter.width - longest - 4))
                        for c in commands
                    ]
                )

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return import_module(f"{__name__}.{cmd_name.replace('-', '_')}").command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, arguments = super().resolve_command(ctx, args)
        if command:
            _refuse_repeats(command, click.Context(command, ctx, name), arguments)
        return name, command, arguments

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on this one.
        except (InputError, OSError) as error:
            raise click.ClickException(printable(error)) from error
        except MemoryError as error:
            raise click.ClickException("There is not enough memory for this input.") from error


def _refuse_repeats(command: click.Command, ctx: click.Context, arguments: list[str]) -> None:
    """click keeps the last value of a repeated option, and drops the others in silence."""
    _, _, given = command.make_parser(ctx).parse_args(list(arguments))
    for option, times in Counter(given).items():
        if times > 1 and isinstance(option, click.Option) and not (option.multiple or option.is_flag):
            raise click.UsageError(f"{option.opts[0]} is given {times} times, and takes one value.", ctx)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ddicoco-bench")
def main() -> None:
    """Learn whether a skin-cancer classifier fails on low-contrast lesions or dark skin."""
    atexit.register(_skip_last_collection)


def _skip_last_collection() -> None:
    """It would take a fifth of a quick command's time. With torch, skipping it prints warnings of leaks."""
    if "torch" not in sys.modules:
        gc.freeze()
