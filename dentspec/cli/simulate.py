"""`dentspec simulate`."""

import shlex
from argparse import ArgumentParser, Namespace

from dentspec.cli.common import DONE, add_overwrite, add_spec, model_of, tell

HELP = "redraw the modelled columns on the spec's design, from true values of its parameters"


def add_design(parser: ArgumentParser) -> None:
    add_spec(parser)
    add = parser.add_argument
    add("--visits", nargs="+", metavar="TIME", help="when a censored outcome is looked at: times, or columns of times")
    add("--units", type=int, metavar="N", help="resample the design to this many top-level units")


def add_arguments(parser: ArgumentParser) -> None:
    add_design(parser)
    add = parser.add_argument
    add("--truth", metavar="FILE", help="a JSON file of true values, or a saved fit for its posterior means")
    add("--prior", action="store_true", help="draw from its prior each parameter that has no value")
    add("--seed", type=int, metavar="N", help="makes the data repeatable")
    add("--out", metavar="FILE", required=True, help="the CSV file to write")
    add_overwrite(parser)


def run(arguments: Namespace) -> int:
    chosen = {name: getattr(arguments, name) for name in ("prior", "visits", "units", "out", "overwrite")}
    frame = model_of(arguments).simulate(arguments.truth, arguments.data, random_seed=arguments.seed, **chosen)
    files = frame.attrs["files"]
    for note in frame.attrs["notes"]:
        tell(note)
    words = [files[-1]] if files[-1].endswith(".dspec") else [arguments.spec, "--data", files[0]]
    tell(f"Simulated {len(frame):,} rows with seed {frame.attrs['seed']}, and wrote {', '.join(files)}.")
    tell(f"To fit them: dentspec fit {shlex.join(words)} --out DIR")
    return DONE
