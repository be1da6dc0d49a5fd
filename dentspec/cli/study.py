"""`dentspec study`."""

from argparse import ArgumentParser, Namespace

from dentspec.cli.common import DONE, NOT_CONVERGED, model_of, tell
from dentspec.cli.simulate import add_design
from dentspec.errors import counted

HELP = "simulate and fit many times, for bias, coverage and power, or to test calibration"

_PASSED_ON = (
    *("truth", "fit", "replicates", "out", "prior", "match", "data", "visits", "units"),
    *("engine", "chains", "warmup", "draws", "ess", "max_sweeps", "workers", "scheduler", "overwrite"),
)


def add_arguments(parser: ArgumentParser) -> None:
    add_design(parser)
    add = parser.add_argument
    add("--truth", nargs="+", action="extend", metavar="FILE", help="the true values of each scenario")
    add("--prior", action="store_true", help="draw each replicate's truth from the prior, and test the ranks")
    add("--fit", nargs="+", action="extend", metavar="SPEC", help="the specs to fit; default: SPEC")
    add("--match", nargs="+", action="extend", default=[], metavar="FITTED=TRUE", help="pairs two parameters' names")
    add("--replicates", type=int, metavar="N", required=True, help="of each scenario")
    add("--out", metavar="DIR", required=True, help="where to write the results; the same command resumes there")
    add("--seed", type=int, default=1, metavar="N", help="default: 1")
    add("--engine", choices=("jags", "nuts"), help="default: as for fit")
    for word in ("chains", "warmup", "draws", "ess"):
        add(f"--{word}", type=int, metavar="N", help="as for fit")
    add("--max-sweeps", type=int, metavar="N", help="where an unconverged chain stops; default: 20000, on nuts 5000")
    add("--workers", type=int, metavar="N", help="local processes; default: one for each core")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler's workers instead")
    add("--overwrite", action="store_true", help="start afresh if the folder holds a study with other inputs")


def run(arguments: Namespace) -> int:
    from dentspec.studies.run import study

    chosen = {name: getattr(arguments, name) for name in _PASSED_ON}
    try:
        result = study(model_of(arguments), random_seed=arguments.seed, progress=True, **chosen)
    except KeyboardInterrupt:
        tell("Finished replicates are saved, and the same command resumes.")
        raise
    for note in result.notes:
        tell(note)
    ran, seconds = counted(len(result.cpu_seconds), "replicate"), sum(result.cpu_seconds)
    tell(f"Ran {ran} in {seconds:.0f} CPU seconds; the results are in {arguments.out}.")
    print(result)
    return DONE if all((part.replicates["status"] == "converged").any() for part in result.parts()) else NOT_CONVERGED
