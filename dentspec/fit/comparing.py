"""How well a fit predicts, alone and against others."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from dentspec.errors import DentspecError, warn_user
from dentspec.results.folder import Folder
from dentspec.results.record import Record

if TYPE_CHECKING:
    from dentspec.comparison.contest import Contest
    from dentspec.comparison.scores import Dic, Elpd, Holdout
    from dentspec.comparison.table import Comparison

type Fitted = Record | Folder

_ALONE = "the fit"


class Comparing(Record):
    """`by` names the level whose units are scored; the default is the top level, or the row if there is none."""

    def loo(self, by: str | None = None, *, refit: bool = True, random_seed: int = 1) -> "Elpd":
        """Leave one unit out. Where importance sampling fails, fit the model again, unless `refit` is false."""
        return _contest({_ALONE: self}, by, random_seed, warn_user).elpds(None, refit)[0]

    def kfold(self, folds: int = 10, by: str | None = None, *, random_seed: int = 1) -> "Elpd":
        """Fit the model again without each of `folds` random sets of units."""
        return _contest({_ALONE: self}, by, random_seed, warn_user).elpds(folds, True)[0]

    def dic(self, by: str | None = None, *, random_seed: int = 1) -> "Dic":
        """DIC and DIC3, with the unknowns inside each unit integrated out."""
        contest = _contest({_ALONE: self}, by, random_seed, warn_user)
        if (found := contest.dics()[0]) is None:
            raise DentspecError(f"there is no DIC or DIC3: {contest.no_likelihood(0)}", hint="use `kfold`")
        return found

    def holdout(self, share: float = 0.1, *, random_seed: int = 1) -> "Holdout":
        """CV0 and CV1, from a fit with a random share of the binary outcomes blank."""
        contest = _contest({_ALONE: self}, None, random_seed, warn_user)
        return contest.holdouts(contest.held_rows(share))[0]


def compare(
    *fits: Fitted | Sequence[Fitted] | Mapping[str, Fitted],
    by: str | None = None,
    holdout: float | None = None,
    folds: int | None = None,
    refit: bool = True,
    random_seed: int = 1,
    warn: Callable[[str], None] = warn_user,
) -> "Comparison":
    """LOO, DIC and DIC3 of fits to the same outcomes. They are fits or folders; a dictionary gives them names.

    `holdout` adds CV0 and CV1, `folds` uses K-fold in place of LOO, and `refit=False` never fits a model again.
    """
    from dentspec.comparison.table import tabulate

    return tabulate(_contest(_named(fits), by, random_seed, warn), holdout, folds, refit)


def _contest(fits: Mapping[str, Record], by: str | None, seed: int, warn: Callable[[str], None]) -> "Contest":
    from dentspec.comparison.contest import Contest

    return Contest(fits, by, seed, warn)


def _named(given: Sequence[Fitted | Sequence[Fitted] | Mapping[str, Fitted]]) -> dict[str, Record]:
    pairs: list[tuple[str | None, object]] = []
    for each in given:
        if isinstance(each, Mapping):
            pairs += [(str(name), fit) for name, fit in each.items()]
        else:
            pairs += [(None, fit) for fit in (each if isinstance(each, list | tuple) else [each])]
    if not pairs:
        raise DentspecError("there is no fit to compare", hint="give fits, or the folders that they were saved in")
    fits: dict[str, Record] = {}
    for number, (name, fit) in enumerate(pairs, 1):
        if not isinstance(fit, Record | str | PathLike):
            raise DentspecError(f"a {type(fit).__name__} cannot be compared", hint="give fits, or their folders")
        name = name or (f"fit {number}" if isinstance(fit, Record) else str(Path(fit)))
        if name in fits:
            raise DentspecError(f"{name} is given twice")
        fits[name] = fit if isinstance(fit, Record) else Record.read(Path(fit))
    return fits
