"""The comparison as users see it: one row for each fit, and what the columns mean."""

from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import fill

import numpy as np
import pandas as pd
import xarray as xr
from arviz_stats import compare as rank
from arviz_stats.utils import ELPDData

from dentspec.comparison.contest import Contest
from dentspec.comparison.dic import no_mean
from dentspec.comparison.scores import Elpd
from dentspec.engines.progress import printable
from dentspec.errors import DentspecError, listing

_DIC_COLUMNS = ("dic", "p_dic", "dic3", "p_dic3")
_FORMATS = {"error": ".2f", "bad_k": ".0f", "refits": ".0f"}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    table: pd.DataFrame  # indexed by fit, best first
    unit: str | None  # None if only hold-out errors could be compared
    elpd: dict[str, Elpd]  # with each unit's value and Pareto k
    notes: list[str]
    converged: bool  # every fit and refit

    def __repr__(self) -> str:
        columns = [["fit", *map(printable, self.table.index)]]
        for name, values in self.table.items():
            form = _FORMATS.get(str(name), ".1f")
            columns.append([str(name), *("-" if np.isnan(value) else format(value, form) for value in values)])
        widths = [max(map(len, column)) for column in columns]
        lines = [
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])
            for row in zip(*columns, strict=True)
        ]
        return "\n".join([*lines, "", *(fill(printable(note), 110, subsequent_indent="  ") for note in self.notes)])


def tabulate(contest: Contest, holdout: float | None, folds: int | None, refit: bool) -> Comparison:
    if holdout is not None and not refit:
        raise DentspecError("hold-out errors come from refits, so they cannot be had without them")
    names, rows = [c.name for c in contest.candidates], None if holdout is None else contest.held_rows(holdout)
    table, notes, elpds = pd.DataFrame(index=pd.Index(names, name="fit")), list[str](), dict[str, Elpd]()
    if (refusal := _no_likelihoods(contest)) is None:
        elpds, dics = dict(zip(names, contest.elpds(folds, refit), strict=True)), contest.dics()
        table = table.join(_ranking(elpds))
        for column in _DIC_COLUMNS:
            table[column] = [getattr(dic, column) if dic else np.nan for dic in dics]
        notes += _notes(contest, elpds)
    elif rows and folds is None and contest.by is None:
        notes.append(f"No LOO or DIC: {refusal.message}.")
    else:
        raise refusal
    held = contest.holdouts(rows) if rows else []
    if held:
        table = table.assign(cv0=[each.cv0 for each in held], cv1=[each.cv1 for each in held])
        notes.append(
            f"cv0, cv1: summed errors in predicting {held[0].zeros:,} zeros and {held[0].ones:,} ones that were held "
            f"out at random (seed {contest.seed}). Lower is better."
        )
    unsettled = {candidate.name for candidate in contest.candidates if not candidate.record.converged}
    unsettled |= {name for name, score in elpds.items() if not score.converged}
    unsettled |= {name for name, each in zip(names, held, strict=False) if not each.converged}
    if unsettled:
        notes.append(f"NOT CONVERGED: the fit or a refit of {listing(sorted(unsettled))}.")
    order = np.argsort(-table["elpd"] if elpds else table["cv0"] + table["cv1"], kind="stable")
    return Comparison(table.iloc[order], contest.units.name if elpds else None, elpds, notes, not unsettled)


def _no_likelihoods(contest: Contest) -> DentspecError | None:
    pseudo = [candidate.name for candidate in contest.candidates if candidate.pseudo]
    if 0 < len(pseudo) < len(contest.candidates):
        message = f"the pseudo-likelihood of {listing(pseudo)} is no probability of the data, unlike a full likelihood"
        return DentspecError(message, hint="use --holdout 0.1 alone: CV0 and CV1 can compare their predictions")
    try:
        _ = contest.likelihoods
    except DentspecError as error:
        return error
    return None


def _ranking(elpds: dict[str, Elpd]) -> pd.DataFrame:
    def for_arviz(score: Elpd) -> ELPDData:
        each = xr.DataArray(score.pointwise["elpd"].to_numpy(), dims="unit")
        sizes = {"n_samples": 0, "n_data_points": len(each)}
        return ELPDData(
            elpd=score.elpd, se=score.se, p=score.p, **sizes, scale="log", warning=False, good_k=None, elpd_i=each
        )

    ranked = rank({name: for_arviz(score) for name, score in elpds.items()}, method="pseudo-bma", round_to="none")
    return pd.DataFrame(ranked[["elpd", "se", "elpd_diff", "dse", "p"]]).assign(
        bad_k=pd.Series({name: float(score.bad_k) for name, score in elpds.items()}),
        refits=pd.Series({name: float(score.pointwise["fold"].nunique()) for name, score in elpds.items()}),
        error=pd.Series({name: score.error for name, score in elpds.items()}),
    )


def _notes(contest: Contest, elpds: dict[str, Elpd]) -> Iterator[str]:
    units, outcomes = contest.units, listing([variable.name for variable in contest.candidates[0].outcomes], 12)
    folds = min(score.pointwise["fold"].nunique() if score.method == "kfold" else 0 for score in elpds.values())
    how = f"{folds}-fold cross-validation (seed {contest.seed})" if folds else "LOO"
    yield (
        f"elpd: {how} by {units.name}, {len(units.scored):,} units: how well {outcomes} in a new {units.name} would be "
        "predicted from the covariates. Higher is better; a difference under 4, or under twice its dse, is not clear."
    )
    yield f"dic, dic3: of the same likelihood by {units.name}, so the parameters are in focus. Lower is better."
    for k, likelihood in enumerate(contest.likelihoods):
        candidate = likelihood.candidate
        shown = {output.name for output in candidate.program.unit_outputs if not output.hidden}
        lists = {"integrated out": likelihood.integrated, "kept as parameters": sorted(shown & set(likelihood.held))}
        if parts := [f"{listing(items)} {fate}" for fate, items in lists.items() if items]:
            yield f"{candidate.name}: {'; '.join(parts)}."
        if reason := contest.no_likelihood(k):
            yield f"No DIC or DIC3: {reason}."
        elif reason := no_mean(likelihood):
            yield f"{candidate.name} has no DIC, which needs a posterior mean: {reason}. Use DIC3."
