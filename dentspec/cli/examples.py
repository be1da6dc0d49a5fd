"""`dentspec examples`."""

from argparse import ArgumentParser, Namespace

from dentspec.cli.common import DONE, add_overwrite, tell

HELP = "list the shipped specs, or copy them with their data"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", nargs="?", help="where to copy them")
    add_overwrite(parser)


def run(arguments: Namespace) -> int:
    from dentspec.examples import catalogue, example_files
    from dentspec.results.folder import write_files

    if arguments.folder is not None:
        write_files(arguments.folder, example_files(), arguments.overwrite)
        tell(f"Copied the examples and their data to {arguments.folder}.")
    print(catalogue(), end="")
    return DONE
