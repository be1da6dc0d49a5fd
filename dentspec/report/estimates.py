"""The report's tables of parameters."""

from collections.abc import Collection, Hashable, Iterator

import pandas as pd

from dentspec.analysis.missing_teeth import among
from dentspec.analysis.ratios import conditional_reports, formula_name, ratio_name
from dentspec.criticism.column import is_imputed
from dentspec.engines.rule import MOST_R_HAT
from dentspec.model.predictor import Predictor
from dentspec.model.variable import Variable
from dentspec.report import numbers
from dentspec.report.effects import effects
from dentspec.report.phrases import lines
from dentspec.report.table import Table, interval
from dentspec.report.variances import variances
from dentspec.results.record import Record
from dentspec.results.summary import as_cells, estimate, fixed
from dentspec.syntax.spec import Report

_DESCRIBED = ["Mean", "SD", "Median", "95% interval"]
_ESS = ["ess_bulk", "ess_tail"]
_SCALES = {"mean": "in the outcome's own units", "probit": "on the probit scale, and give no ratio"}
_STATISTICS = {"variance": "Variance", "icc": "Intraclass correlation"}


def effect_tables(fit: Record, hidden: Collection[str], imputation: bool) -> Iterator[Table]:
    """Of the outcomes, or else of the models that impute covariates."""
    found = effects(fit)
    for variable in (variable for _, variables in lines(fit.model) for variable in variables):
        for predictor in variable.family.predictors if is_imputed(variable) == imputation else ():
            own = found[(found["outcome"] == formula_name(predictor)) & ~found.index.isin(list(hidden))]
            if len(own):
                yield _effect_table(variable, predictor, own, _among(fit))


def _effect_table(variable: Variable, predictor: Predictor, own: pd.DataFrame, notes: list[str]) -> Table:
    name, ratio, given = formula_name(predictor), ratio_name(variable, predictor), own["conditional_on"].iloc[0]
    has_ratios, selected, rows = (own["measure"] != "").any(), own["inclusion"].notna().any(), []
    for parameter, row in zip(own.index, own.to_dict("records"), strict=True):
        mean, sd, low, high = (estimate(row[column], row["sd"]) for column in ("mean", "sd", "q2.5", "q97.5"))
        ratios = numbers.ratio(row["ratio"], row["ratio_q2.5"], row["ratio_q97.5"]) if row["measure"] else ("", "")
        cells = [parameter.removeprefix(f"{name}.") + " †" * (row["measure"] not in ("", ratio))]
        cells += [*(ratios if has_ratios else ()), f"{mean} ({sd})", interval(low, high)]
        rows.append([*cells, fixed(row["inclusion"], 2) if selected else fixed(row["p_positive"], 3)])
    heading = f"{'conditional ' * bool(given)}{ratio}".capitalize()
    header = ["Term", *([heading, "95% interval"] if has_ratios else []), "Coefficient (SD)", "95% interval"]
    header.append("Inclusion" if selected else "Pr(> 0)")
    said = [f"Coefficients are {_SCALES[predictor.meaning]}."] if predictor.meaning in _SCALES else []
    if has_ratios and given:
        said.append(f"Each {ratio} is conditional on {given}: it holds those fixed, and is no population average.")
    if has_ratios and predictor.prefix:
        said.append("The odds are those of a correct reading.")
    elif has_ratios and name != variable.name:
        said.append(f"The odds are those of `{name}` against `{variable.name}[{variable.labels[0]}]`.")
    if interactions := sorted(set(own["measure"]) - {"", ratio}):
        said.append(
            f"† A {interactions[0]}. Each term in it has its own ratio where the others are 0 or the reference."
        )
    if selected:
        said.append("Selected terms are averaged over the draws that include them and those that do not.")
    title = f"{name}: {variable.family.describe()}" if not predictor.prefix else name
    return Table(title, header, rows, said + notes, strong=1 if has_ratios else None)


def variance_table(fit: Record, hidden: Collection[str]) -> Iterator[Table]:
    found = variances(fit)
    sigmas = found["outcome"] + ".sigma" + found["component"].str.replace(r"^[^\[]*", "", regex=True)
    found = found[~sigmas.isin(list(hidden))]
    rows = [
        [row["outcome"], _STATISTICS[row["statistic"]], _component(row), *_described(row)]
        for row in found.to_dict("records")
    ]
    correlations = found[found["statistic"] == "icc"]
    notes = [f"For two values of `{o}` in one unit, the correlation is {n}." for o, n in _pairs(correlations)]
    if lacking := sorted(set(found["outcome"]) - set(correlations["outcome"])):
        notes.append(f"No single intraclass correlation describes {', '.join(f'`{name}`' for name in lacking)}.")
    if rows:
        yield Table("", ["Outcome", "Statistic", "Level", *_DESCRIBED], rows, notes + _among(fit), text_columns=3)


def _component(row: dict[Hashable, str]) -> str:
    """`child[a]` would read as one child, and be withheld."""
    level, bracket, label = row["component"].partition("[")
    return f"{level}, with sigma[{label}" if bracket and row["statistic"] == "icc" else row["component"]


def _pairs(correlations: pd.DataFrame) -> list[tuple[str, str]]:
    return list(dict.fromkeys(zip(correlations["outcome"], correlations["note"], strict=True)))


def other_tables(fit: Record, hidden: Collection[str]) -> Iterator[Table]:
    """Whatever is no coefficient. The parameters of selection are with the effects and the diagnostics."""
    summary = fit.summary().drop(index=list(hidden))
    if not fit.replayable:
        yield _parameters("", summary, _among(fit))
        return
    model, coefficients = fit.model, set(effects(fit).index)
    reports = {report.name.name for report in model.spec.all(Report)}
    others = [q for q in model.quantities if q.name not in coefficients and q.name not in hidden]
    others = [q for q in others if not any(c.endswith(("included", "inclusion")) for c in q.classes)]
    if names := [q.name for q in others if q.base not in reports]:
        yield _parameters("Other parameters", summary.loc[names], _among(fit))
    if names := [q.name for q in others if q.base in reports]:
        notes = [f"`{name}` is conditional on {given}." for name, given in conditional_reports(model).items()]
        yield _parameters("Quantities that the spec reports", summary.loc[names], notes + _among(fit))


def diagnostics_table(fit: Record, hidden: Collection[str]) -> Table:
    summary = fit.summary().drop(index=list(hidden))
    rows = [
        [name, *cells[:2], f"{row['mcse']:.2g}", *(fixed(row[c] // 1, 0) for c in _ESS), cells[-1]]
        for (name, cells), row in zip(as_cells(summary).items(), summary.to_dict("records"), strict=True)
    ]
    indicators = {q.name for q in fit.model.quantities if q.indicator} if fit.replayable else set()
    short = (summary["r_hat"] > MOST_R_HAT) | (summary[_ESS].min(axis=1) < fit.settings.ess)
    short &= ~summary.index.isin(indicators) & (summary["sd"] > 0) & (not fit.converged)
    header = ["Parameter", "Mean", "SD", "MCSE", "Bulk ESS", "Tail ESS", "R-hat"]
    notes = ["MCSE is the Monte Carlo error of the mean, and ESS the effective sample size."]
    if fit.replayable and fit.model.has_cut:
        notes.append("With a cut, R-hat and ESS are within the pooled fits. Only MCSE allows for how few those are.")
    return Table("Every parameter", header, rows, notes, flagged=frozenset(short.to_numpy().nonzero()[0].tolist()))


def _parameters(title: str, summary: pd.DataFrame, notes: list[str]) -> Table:
    rows = [[name, *_described(row)] for name, row in zip(summary.index, summary.to_dict("records"), strict=True)]
    return Table(title, ["Parameter", *_DESCRIBED], rows, notes)


def _described(row: dict[Hashable, float]) -> list[str]:
    mean, sd, median, low, high = (estimate(row[c], row["sd"]) for c in ("mean", "sd", "median", "q2.5", "q97.5"))
    return [mean, sd, median, interval(low, high)]


def _among(fit: Record) -> list[str]:
    return [f"Among {among(fit.tables)}."] if among(fit.tables) else []
