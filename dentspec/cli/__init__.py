"""The `dentspec` command. Each subcommand is a module that imports what it needs only when it runs."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib.metadata import version

from dentspec.cli import check, compare, compile, examples, fit, plot, predict, refit, report, simulate, study
from dentspec.cli.common import BAD_INPUT, DONE, INTERRUPTED, tell
from dentspec.errors import DentspecError

_COMMANDS = (check, compile, fit, report, plot, predict, compare, refit, simulate, study, examples)


def main(words: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    arguments = _parser().parse_args(words)
    try:
        return int(arguments.run(arguments))
    except DentspecError as error:
        tell(str(error))
        return BAD_INPUT
    except KeyboardInterrupt:
        tell("interrupted")
        return INTERRUPTED
    except BrokenPipeError:
        return DONE


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="dentspec",
        description="Compile a .dspec model to JAGS or NIMBLE code, or fit it.",
        epilog="Exit status: 0 done, 2 bad spec or data, 3 results written but not converged.",
    )
    parser.add_argument("--version", action="version", version=f"dentspec {version('dentspec')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in _COMMANDS:
        command = commands.add_parser(module.__name__.rpartition(".")[2], help=module.HELP, description=module.HELP)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser
