"""`dentspec check`."""

from argparse import ArgumentParser, Namespace

from dentspec.cli.common import DONE, add_spec, model_of

HELP = "validate a spec and its data; print the model and every prior"


def add_arguments(parser: ArgumentParser) -> None:
    add_spec(parser)
    parser.add_argument("--plot", metavar="FILE", help="draw one mouth's neighbor graphs: .png, .pdf, .svg or .tiff")


def run(arguments: Namespace) -> int:
    print(model_of(arguments).check(arguments.data, plot=arguments.plot), end="")
    return DONE
