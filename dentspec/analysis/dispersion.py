"""Overdispersed counts pass for a mixture of two Poisson means, so a latent exposure invents an effect to fit them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from dentspec.analysis.estimates import Estimates, Point, Rough
from dentspec.analysis.findings import Findings, Fitted
from dentspec.arrays import Ints
from dentspec.errors import Caution, listing
from dentspec.features.misclassified.panel import Panel, panels
from dentspec.model.model import BoundModel
from dentspec.model.variable import Variable

# Twice the gain in log density that Poisson counts would exceed once in 200 fits.
_CONVINCING = 6.63
_MOST_ROWS, _FEWEST_UNITS, _MOST_EXPOSURES = 20_000, 20, 3


def analyse(fitted: Fitted) -> Findings:
    findings, tables = Findings(), dict[str, list[pd.DataFrame]]()
    for outcome, read, names in _at_risk(fitted.model):
        if (rows := _usable_rows(outcome, read)) is None:
            message = (
                f"if `{outcome.name}` is overdispersed, this Poisson model invents an effect of {names}, "
                "and dentspec cannot check that here"
            )
            findings.cautions.append(Caution(message, outcome.span, "fit it with `negative_binomial` too, and compare"))
            continue
        found = _compare(Estimates(fitted), outcome, read, rows, names)
        findings.cautions += found.cautions
        for name, table in found.tables.items():
            tables.setdefault(name, []).append(table)
    findings.tables = {name: pd.concat(parts, ignore_index=True) for name, parts in tables.items()}
    return findings


def foresee(model: BoundModel) -> list[Caution]:
    """The same check before sampling. Such a posterior has several modes, so the fit may run to its time limit."""
    message = "`{}` looks overdispersed, so this fit will invent an effect of {}, and may never converge"
    return [
        replace(caution, message=message.format(outcome.name, names))
        for outcome, read, names in _at_risk(model)
        if (rows := _usable_rows(outcome, read)) is not None
        for caution in _compare(Rough(model.predictors), outcome, read, rows, names).cautions
    ]


def _at_risk(model: BoundModel) -> Iterator[tuple[Variable, list[Panel], str]]:
    """Each Poisson outcome with latent or misclassified covariates: the readings of those, and their names."""
    for outcome in model.variables:
        if outcome.family.name == "poisson" and outcome.known.any():
            parents = [parent for parent in outcome.family.parents() if not parent.internal]
            read = [panel for panel in panels(model.variables) if panel.truth in parents]
            if names := [f"`{v.name}`" for v in parents if v.latent or any(v is panel.truth for panel in read)]:
                yield outcome, read, listing(names)


def _usable_rows(outcome: Variable, read: list[Panel]) -> Ints | None:
    """The counts whose other covariates are all recorded, in a seeded sample of units if they are many."""
    truths = [panel.truth for panel in read]
    if not 0 < len(truths) <= _MOST_EXPOSURES:
        return None
    level, rows = truths[0].level, outcome.level.first[outcome.known]
    if not all(np.array_equal(truth.level.codes, level.codes) for truth in truths):
        return None
    for other in set(outcome.family.parents()) - set(truths):
        rows = rows[other.known[other.level.codes[rows]]]
    ranks = np.random.default_rng(0).permutation(level.size)[level.codes[rows]]
    rows = rows[ranks < max(level.size * _MOST_ROWS / max(len(rows), 1), 10 * _FEWEST_UNITS)]
    return rows if len(np.unique(level.codes[rows])) >= _FEWEST_UNITS else None


def _compare(estimates: Point, outcome: Variable, read: list[Panel], rows: Ints, names: str) -> Findings:
    from dentspec.analysis.count_mixture import CountMixture  # imports SciPy

    mixture = CountMixture(estimates, outcome, read, rows)
    poisson, wide = mixture.modes()
    gain = max(2 * (wide.log_density - poisson.log_density), 0.0)
    alone, with_readings = (mixture.dispersion(wide, given_readings) for given_readings in (False, True))
    effects = [
        (mixture.outcome.coefficients[k].name, poisson.point[k], wide.point[k]) for k in np.flatnonzero(mixture.effects)
    ]
    measured = [(outcome.name, "other covariates", *alone), (outcome.name, "covariates and readings", *with_readings)]
    refits = [
        *effects,
        (f"{outcome.name}.shape", np.nan, np.exp(wide.point[-1])),
        (f"{outcome.name}: twice the gain in log density", 0.0, gain),
    ]
    findings = Findings()
    findings.tables["dispersion"] = pd.DataFrame(measured, columns=["outcome", "given", "observed", "expected"])
    findings.tables["dispersion_refits"] = pd.DataFrame(refits, columns=["quantity", "poisson", "negative_binomial"])
    if gain > _CONVINCING:
        moves = "".join(f" `{name}` goes from {before:.2f} to {after:.2f}." for name, before, after in effects[:3])
        message = (
            f"DO NOT TRUST the effect of {names}: `{outcome.name}` is overdispersed, and a Poisson model turns the "
            f"extra variance into an effect of a latent exposure, even where there is none. The dispersion is "
            f"{alone[0]:.2f} given the other covariates and {with_readings[0]:.2f} given the readings too, where "
            f"{alone[1]:.2f} and {with_readings[1]:.2f} are expected. A quick negative binomial refit is better "
            f"(likelihood ratio statistic {gain:,.0f}).{moves}"
        )
        hint = f"write `{outcome.name} ~ negative_binomial(...)` in place of `poisson`"
        if mixture.size < len(rows):
            hint += f", and give it `(1 | {read[0].truth.level.name})`, as the extra variance is between those units"
        findings.cautions.append(Caution(message, outcome.span, hint))
    return findings
