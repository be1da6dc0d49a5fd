"""`dentspec compile`."""

from argparse import ArgumentParser, Namespace

from dentspec.cli.common import DONE, add_overwrite, add_plain, add_spec, model_of, tell

HELP = "print the JAGS or NIMBLE code"


def add_arguments(parser: ArgumentParser) -> None:
    add_spec(parser)
    parser.add_argument("--target", choices=("jags", "nimble"), default="jags")
    parser.add_argument("--out", metavar="DIR", help="also write the data, starting values and run scripts")
    add_plain(parser)
    add_overwrite(parser)


def run(arguments: Namespace) -> int:
    code = model_of(arguments).compile(
        arguments.data, arguments.target, plain=arguments.plain, out=arguments.out, overwrite=arguments.overwrite
    )
    print(code, end="")
    if arguments.out is not None:
        tell(f"Wrote a bundle to {arguments.out}. It holds the data: share it only as you would share them.")
    return DONE
