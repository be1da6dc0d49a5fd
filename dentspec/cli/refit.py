"""`dentspec refit`."""

from argparse import ArgumentParser, Namespace

from dentspec.cli.common import DONE, add_overwrite

HELP = "write a fit's spec with only the terms that selection chose"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="a saved fit")
    parser.add_argument("--threshold", type=float, default=0.6, metavar="P", help="the inclusion probability to exceed")
    parser.add_argument("--out", metavar="SPEC", required=True, help="the spec to write")
    add_overwrite(parser)


def run(arguments: Namespace) -> int:
    from dentspec.refit import refit

    print(refit(arguments.folder, arguments.threshold, arguments.out, arguments.overwrite), end="")
    return DONE
