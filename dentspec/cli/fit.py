"""`dentspec fit`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from dentspec.cli.common import DONE, NOT_CONVERGED, add_overwrite, add_plain, add_spec, model_of, tell
from dentspec.cli.report import add_report
from dentspec.results.manifest import REPORT

HELP = "sample until the chains converge, and save the results"


def add_arguments(parser: ArgumentParser) -> None:
    add_spec(parser)
    add = parser.add_argument
    add("--out", metavar="DIR", required=True, help="where to write the results")
    add("--engine", choices=("jags", "nuts"), help="default: jags; nuts for an exact autologistic model")
    add("--seed", type=int, metavar="N", help="makes the draws repeatable")
    add("--chains", type=int, metavar="N", help="default: 4")
    add("--warmup", type=int, metavar="N", help="iterations to discard from each chain")
    add("--draws", type=int, metavar="N", help="a fixed length for each chain, in place of the stop rule")
    add("--ess", type=int, metavar="N", help="the effective sample size to reach; default: 400")
    add("--max-time", type=float, metavar="SECONDS", help="default: 3600")
    add("--prior-only", action="store_true", help="sample the priors, ignoring the outcomes")
    add("--no-report", action="store_true", help="write no report.html")
    add("--resume", action="store_true", help="go on with a fit that was killed or did not converge")
    add_plain(parser)
    add_overwrite(parser)


def run(arguments: Namespace) -> int:
    from dentspec.engines.run import jags_available, warm_up

    warm_up(arguments.engine or ("jags" if jags_available() else "nuts"))
    from dentspec.results.claim import claimed
    from dentspec.results.unfinished import CHECKPOINT, make_way

    folder = Path(arguments.out)
    settings = ("engine", "chains", "warmup", "draws", "ess", "max_time", "plain", "prior_only", "resume")
    chosen = {name: getattr(arguments, name) for name in settings}
    with claimed(folder):
        overwrite = make_way(folder, arguments.overwrite, arguments.resume)
        fit = model_of(arguments).fit(
            arguments.data, random_seed=arguments.seed, progress=True, checkpoint=folder / CHECKPOINT, **chosen
        )
        try:
            fit.write(folder, overwrite, [] if arguments.no_report else [REPORT])
        finally:  # even with a full disk there is the summary
            print(fit)
        if fit.converged:
            (folder / CHECKPOINT).unlink(missing_ok=True)
        tell(f"Wrote the results to {arguments.out}. The folder holds the data that the model used.")
        if not arguments.no_report:
            add_report(fit, arguments.out)
    return DONE if fit.converged else NOT_CONVERGED
