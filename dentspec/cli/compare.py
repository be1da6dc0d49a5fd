"""`dentspec compare`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from dentspec.cli.common import DONE, NOT_CONVERGED, tell
from dentspec.errors import DentspecError

HELP = "rank saved fits of the same outcomes by LOO, DIC, DIC3 and hold-out errors"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folders", nargs="+", metavar="DIR", help="saved fits")
    add("--by", metavar="LEVEL", help="the unit to leave out; default: the top level")
    add("--holdout", type=float, metavar="SHARE", help="add CV0 and CV1, from fits without this share of the outcomes")
    add("--folds", type=int, metavar="K", help="use K-fold cross-validation in place of LOO")
    add("--no-refit", action="store_true", help="never fit a model again, even where LOO is unreliable")
    add("--seed", type=int, default=1, metavar="N", help="for the folds, the held-out rows and the refits; default: 1")
    add("--out", metavar="FILE", help="also write the table there, as CSV")
    add("--overwrite", action="store_true", help="replace that file")


def run(arguments: Namespace) -> int:
    from dentspec.fit.comparing import compare
    from dentspec.results.atomic import check_writable
    from dentspec.results.folder import write_files
    from dentspec.results.tables import to_csv

    out = None if arguments.out is None else Path(arguments.out)
    if out is not None:
        if out.is_dir() or (out.exists() and not arguments.overwrite):
            raise DentspecError(f"{out} exists", hint="choose another file" + ", or add --overwrite" * out.is_file())
        check_writable(out.parent)
    chosen = {name: getattr(arguments, name) for name in ("by", "holdout", "folds")}
    result = compare(arguments.folders, refit=not arguments.no_refit, random_seed=arguments.seed, warn=tell, **chosen)
    print(result)
    if out is not None:
        table = result.table.reset_index()
        table.insert(1, "unit", result.unit or "")
        write_files(out.parent, {out.name: to_csv(table, out.name)[0].decode()}, arguments.overwrite)
    return DONE if result.converged else NOT_CONVERGED
