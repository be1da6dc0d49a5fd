"""The summary's parameters in groups, for the terminal and the notebook. It imports nothing slow."""

from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from dentspec.analysis.missing_teeth import among
from dentspec.analysis.ratios import Coefficient, coefficients, conditional_reports, formula_name, ratio_name
from dentspec.engines.progress import printable
from dentspec.errors import DentspecError
from dentspec.model.model import BoundModel
from dentspec.report import numbers
from dentspec.results.record import Record
from dentspec.results.summary import HEADER, aligned, as_cells, as_text
from dentspec.syntax.spec import Report


@dataclass
class Group:
    title: str
    measure: str = ""  # the heading of the last column
    rows: list[list[str]] = field(default_factory=list)  # as under `HEADER`, then any ratio
    notes: list[str] = field(default_factory=list)

    @property
    def header(self) -> list[str]:
        return [*HEADER, self.measure and f"{self.measure} (95%)"]


def groups(fit: Record) -> list[Group]:
    """One without a title if the model cannot be bound again: a fit can always be printed."""
    with suppress(DentspecError):
        return _by_variable(fit, fit.model)
    return [Group("", rows=[[name, *cells, ""] for name, cells in as_cells(fit.summary()).items()])]


def qualifiers(fit: Record) -> list[str]:
    """What a reader must know of every number."""
    lines = ["Priors only: these numbers ignore the outcomes."] if fit.prior_only else []
    return lines + ([f"All results are among {among(fit.tables)}."] if among(fit.tables) else [])


def terminal_text(fit: Record) -> str:
    found = groups(fit)
    if found[0].title:
        lines = iter(aligned([row for group in found for row in (group.header, *group.rows)]))
        blocks = [
            "\n".join([printable(g.title), *(f"  {next(lines)}" for _ in (g.header, *g.rows)), *_indented(g.notes)])
            for g in found
        ]
    else:
        blocks = [as_text(fit.summary())]
    return "\n\n".join([*blocks, *qualifiers(fit), fit.verdict, *fit.cautions])


def _ratios(model: BoundModel) -> dict[str, Coefficient]:
    return {name: coefficient for name, coefficient in coefficients(model).items() if coefficient.measure}


def _indented(notes: list[str]) -> list[str]:
    return [f"  {printable(note)}" for note in notes]


def _by_variable(fit: Record, model: BoundModel) -> list[Group]:
    summary, ratios, homes = fit.summary(), _ratios(model), dict[str, Group]()
    for variable in model.variables:
        homes[variable.name] = group = Group(f"{variable.name}: {variable.family.describe()}")
        for predictor in variable.family.predictors:
            homes[predictor.owner], name = group, formula_name(predictor)
            if own := [coefficient for coefficient in ratios.values() if coefficient.outcome == name]:
                ratio = ratio_name(variable, predictor)
                group.measure = ratio if group.measure in ("", ratio) else "ratio"
                of = "" if name == variable.name else f" of {name}"
                if own[0].conditional_on:
                    group.notes.append(f"Each {ratio}{of} is conditional on {own[0].conditional_on}.")
                if interactions := [c.measure for c in own if c.measure != ratio]:
                    group.notes.append(f"For an interaction{of} it is a {interactions[0]}.")
    shared, reported = Group("Shared parameters"), Group("Reported quantities")
    reports = {report.name.name for report in model.spec.all(Report)}
    reported.notes = [f"{name} is conditional on {given}." for name, given in conditional_reports(model).items()]
    cells, used = as_cells(summary), dict[int, Group]()
    for quantity in model.quantities:
        group, text = homes.get(quantity.owner, reported if quantity.base in reports else shared), ""
        if quantity.name in ratios:
            with np.errstate(over="ignore"):
                text = "{} ({})".format(
                    *numbers.ratio(*np.exp(summary.loc[quantity.name][["median", "q2.5", "q97.5"]]))
                )
        used.setdefault(id(group), group).rows.append([quantity.name, *cells[quantity.name], text])
    return list(used.values())
