"""The same model with some outcomes blank, and its fit."""

import sys
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from dentspec import expr as syntax
from dentspec.arrays import Bools
from dentspec.bind.binder import bind
from dentspec.comparison.candidate import Candidate
from dentspec.data.columns import Column, Factor, Numeric
from dentspec.data.dataset import Dataset
from dentspec.engines.run import Run
from dentspec.errors import DentspecError
from dentspec.fitting import engine_for, run_program
from dentspec.lower.program import lower
from dentspec.model.model import BoundModel
from dentspec.options import items
from dentspec.plan.planner import plan


class _Blanked(Dataset):
    """A table in which some expressions, at their own places in the spec, are blank in some rows.

    Blanking the cells would also change covariates made from them, and could not part the rows of one `count`.
    """

    def __init__(self, data: Dataset, blanks: Mapping[syntax.Expr, Bools]) -> None:
        vars(self).update(vars(data))
        self.sides, self._blanks = {}, blanks

    def evaluate(self, expr: syntax.Expr) -> Column:
        column = super().evaluate(expr)
        if isinstance(column, Factor):
            return self._factor(expr, column)
        return Numeric(np.where(self._blanks[expr], np.nan, column.values)) if expr in self._blanks else column

    def categories(self, expr: syntax.Expr) -> Factor:
        return self._factor(expr, super().categories(expr))

    def _factor(self, expr: syntax.Expr, factor: Factor) -> Factor:
        return Factor(np.where(self._blanks[expr], -1, factor.codes), factor.labels) if expr in self._blanks else factor


def without(name: str, full: BoundModel, rows: Mapping[str, Bools]) -> BoundModel:
    """`rows` are where each outcome is blank. The priors, whose defaults are scaled to the data, stay as they were."""
    blanks: dict[syntax.Expr, Bools] = {}
    for line in full.relations:
        ends = [end for option in line.family.options if option.name == "between" for end in items(option.value)]
        blanks |= {source: rows[own.name] for own in line.names if own.name in rows for source in (own, *ends)}
        calls = (part for part in line.family.walk() if isinstance(part, syntax.Call))
        neighbors = (option.value for call in calls for option in call.options if option.name == "of")
        blanks |= {source: rows[str(source)] for source in neighbors if str(source) in rows}
    problem = f"{name} cannot be fitted again with some outcomes held out"
    try:
        model = bind(full.spec, _Blanked(full.data, blanks))
    except DentspecError as error:
        raise DentspecError(f"{problem}: {error.message}", error.span, "hold fewer out at a time") from error
    if [(p.name, p.labels) for p in model.parameters] != [(p.name, p.labels) for p in full.parameters]:
        raise DentspecError(f"{problem}: it then has other parameters", hint="hold fewer out at a time")
    for parameter, original in zip(model.parameters, full.parameters, strict=True):
        parameter.priors = original.priors
    return model


def refit(candidate: Candidate, model: BoundModel, seed: int) -> Run:
    """With the engine and the stop rule of the fit."""
    record = candidate.record
    engine = engine_for(model, "nuts" if record.engine == "nuts" else None, lambda _: None)
    settings = replace(record.settings, seed=seed, progress=sys.stderr.isatty())
    run = run_program(lower(model, plan(model, engine, False, "used")), engine, settings)
    if run.ending == "interrupted":
        raise KeyboardInterrupt
    return run
