"""`dentspec predict`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from dentspec.cli.common import DONE, NOT_CONVERGED, add_overwrite, tell
from dentspec.errors import DentspecError

HELP = "predictions, survival, marginal effects and contrasts from a saved fit"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", help="a saved fit")
    add("--data", metavar="NEW", help="the rows to predict for; default: the fitted ones")
    add("--out", metavar="FILE", help="a .csv file; default: standard output")
    add("--unit", choices=("typical", "known", "averaged"), help="default: typical; for a contrast, averaged")
    add("--outcome", metavar="NAME", help="default: each variable that is no covariate")
    add("--times", type=_numbers, nargs="+", default=[], metavar="T", help="when to give survival")
    add("--new-values", action="store_true", help="also give the spread of a single new count or measurement")
    add("--contrast", metavar="COLUMN", help="average over the rows with this column set to each of its values")
    add("--at", nargs="+", metavar="VALUE", help="the values for --contrast, the reference first")
    add("--by", metavar="COLUMN", help="a contrast within each group of rows")
    add_overwrite(parser)


def _numbers(word: str) -> list[float]:
    return [float(part) for part in word.split(",")]


def run(arguments: Namespace) -> int:
    from dentspec.analysis.missing_teeth import among
    from dentspec.fit import open_fit
    from dentspec.results.folder import write_files
    from dentspec.results.tables import to_csv

    if arguments.contrast is None and (arguments.at or arguments.by):
        raise DentspecError("--at and --by belong to --contrast", hint="name the column to set, with --contrast")
    if arguments.contrast is not None and arguments.new_values:
        raise DentspecError("--new-values is about single rows, and --contrast averages over them")
    fit, times = open_fit(arguments.folder), [time for some in arguments.times for time in some]
    options = {"outcome": arguments.outcome, "times": times} | ({"unit": arguments.unit} if arguments.unit else {})
    if arguments.contrast is None:
        table = fit.predict(arguments.data, new_values=arguments.new_values, **options)
    else:
        table = fit.contrast(arguments.contrast, arguments.at, by=arguments.by, data=arguments.data, **options)
    text = to_csv(table.astype(dict.fromkeys(table.select_dtypes("integer"), str)), "")[0].decode()
    if arguments.out is None:
        print(text.replace("\r\n", "\n"), end="")
    else:
        write_files(Path(arguments.out).parent, {Path(arguments.out).name: text}, arguments.overwrite)
    if among(fit.tables):
        tell(f"These predictions are among {among(fit.tables)}.")
    if fit.prior_only:
        tell("warning: the fit ignored the outcomes, so these predictions are of the priors alone")
    if not fit.converged:
        tell("warning: the fit had not converged, so do not rely on these predictions")
    return DONE if fit.converged else NOT_CONVERGED
