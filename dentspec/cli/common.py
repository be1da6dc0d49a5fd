"""What the subcommands share: exit statuses, messages and some arguments."""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dentspec.api import Model

DONE, BAD_INPUT, NOT_CONVERGED, INTERRUPTED = 0, 2, 3, 130


def tell(message: str) -> None:
    print(message, file=sys.stderr)


def add_spec(parser: ArgumentParser) -> None:
    parser.add_argument("spec", metavar="SPEC", help="a .dspec file")
    parser.add_argument("--data", metavar="FILE", help="a table to use in place of the spec's own")


def add_plain(parser: ArgumentParser) -> None:
    parser.add_argument("--plain", action="store_true", help="the textbook form, with no rearrangement for speed")


def add_overwrite(parser: ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace what dentspec wrote there before")


def model_of(arguments: Namespace) -> "Model":
    from dentspec.api import load

    return replace(load(arguments.spec), warn=tell)
