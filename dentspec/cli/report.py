"""`dentspec report`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from dentspec.cli.common import DONE, add_overwrite, tell
from dentspec.results.manifest import REPORT

if TYPE_CHECKING:
    from dentspec.fit import Fit

HELP = "write the report of a saved fit: one HTML file with no identifiers or rows of data"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="a saved fit")
    parser.add_argument("--out", metavar="FILE", help=f"default: DIR/{REPORT}")
    add_overwrite(parser)


def run(arguments: Namespace) -> int:
    from dentspec.fit import open_fit

    out = arguments.out or Path(arguments.folder, REPORT)
    open_fit(arguments.folder).report(out, arguments.overwrite)
    tell(f"Wrote {out}.")
    return DONE


def add_report(fit: "Fit", folder: str) -> None:
    """For a fit that is saved already, whose exit status no failure here should hide."""
    again = f"The results are saved; `dentspec report {folder}` tries the report again."
    try:
        fit.report(out := Path(folder, REPORT))
    except KeyboardInterrupt:
        tell(again)
        raise
    except Exception as error:
        tell(f"warning: the report failed with {type(error).__name__}: {error}\n{again}")
    else:
        tell(f"Wrote {out}, which holds no identifiers or rows of data.")
