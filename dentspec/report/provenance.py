"""The priors, the data used and left out, and the warnings, mostly from the texts that a fit keeps."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

import numpy as np

from dentspec.arrays import Array, constant_within
from dentspec.data.columns import Level
from dentspec.features.autologistic.term import Neighbors
from dentspec.features.terms.fixed import Fixed
from dentspec.model.model import BoundModel
from dentspec.report.identifiers import mentions
from dentspec.report.numbers import plain
from dentspec.report.table import Table
from dentspec.results.record import Record

_PRIOR = re.compile(r"(.*?) +([~=]) ([^~=]*?) {2,}([^\s~=].*)")
_LINES = re.compile(r"(?<=unmatched) \(.*\)$")
_PLACE = re.compile(r"\A(?:.*?:\d+:\d+: )?warning: ")
_EXCERPT = re.compile(r"\n *\d* \| .*")
_MOST_CATEGORIES = 12


@dataclass(frozen=True)
class Alert:
    message: str
    hint: str


def alerts(fit: Record) -> Iterator[Alert]:
    """Without their place in the spec, which holds a path and a cut line."""
    for caution in fit.cautions:
        message, _, hint = _EXCERPT.sub("", caution).partition("\n  hint: ")
        yield Alert(*(text[:1].upper() + text[1:] for text in (_PLACE.sub("", message), hint)))


def spec_name(fit: Record) -> str:
    found = re.match(r"# (.+), compiled by dentspec", fit.code)
    return found[1] if found and found[1] != "<spec>" else "A dentspec model"


def section(fit: Record, title: str) -> list[str]:
    """The lines of one part of the description, its heading first."""
    parts = (part.splitlines() for part in fit.description.split("\n\n"))
    return next(([line.strip() for line in part] for part in parts if part and part[0].startswith(title)), [])


def data_notes(fit: Record) -> list[str]:
    return [_LINES.sub("", line) for line in section(fit, "Data: ")]


def prior_table(fit: Record, scrub: Callable[[str], str]) -> Table:
    """Parameters with one prior share a row."""
    sharing: dict[tuple[str, str], list[str]] = {}
    for found in filter(None, map(_PRIOR.fullmatch, section(fit, "Priors")[1:])):
        name, sign, prior, origin = found.groups()
        key = prior if sign == "~" else f"fixed at {prior}", "default" if origin == "default" else "the spec"
        sharing.setdefault(key, []).append(scrub(name))
    rows = [[", ".join(dict.fromkeys(names)), *key] for key, names in sharing.items()]
    note = "Distributions take standard deviations, never precisions. Defaults are scaled to the data."
    more = "`fit.sensitivity()` tests how much the results depend on them."
    return Table(
        "", ["Parameters", "Prior", "Source"], rows, [note, more] if fit.replayable else [note], text_columns=3
    )


def sample_table(model: BoundModel, private: Collection[str]) -> Table:
    """Each modelled variable and covariate, counted once for each unit that it belongs to."""
    columns: dict[str, tuple[Array, tuple[str, ...], list[Level]]] = {}
    for variable in model.variables:
        censored = not np.array_equal(variable.family.recorded()[0], variable.family.recorded()[-1], equal_nan=True)
        if variable.known.any() and not variable.internal and not censored:
            columns[variable.name] = variable.of_rows(variable.values), variable.labels, [variable.level]
    levels = [*sorted(model.levels, key=lambda level: level.size), model.data.row_level()]
    for term in (term for predictor in model.predictors for term in predictor.terms):
        if isinstance(term, Fixed) and not isinstance(term, Neighbors) and term.covariates.size == model.data.size:
            for amount in (amount for amount in term.covariates.amounts if not amount.parents):
                columns.setdefault(amount.name, (amount.guess() + np.zeros(model.data.size), (), levels))
            for part in (part for part in term.covariates.factors if not part.variable):
                columns.setdefault(part.name, (part.factor.codes * 1.0, part.factor.labels, levels))
    rows = []
    for name, (values, labels, candidates) in columns.items():
        if not any(mentions(name, column) for column in private):
            level = next(level for level in candidates if constant_within(values, level.codes))
            known = (own := values[level.first])[~np.isnan(own)]
            rows.append([name, level.name, _described(known, labels), f"{len(known):,}", f"{len(own) - len(known):,}"])
    return Table("", ["Variable", "One for each", "Summary", "Recorded", "Blank"], rows, text_columns=3)


def _described(values: Array, labels: tuple[str, ...]) -> str:
    if len(labels) > _MOST_CATEGORIES:
        return f"{len(labels):,} categories"
    if labels:
        counts = np.bincount(values.astype(np.int64), minlength=len(labels))
        return "; ".join(f"{label}: {n:,} ({n / len(values):.0%})" for label, n in zip(labels, counts, strict=True))
    if np.isin(values, (0, 1)).all():
        return f"{values.sum():,.0f} positive ({values.mean():.1%})"
    return f"mean {plain(values.mean())}, SD {plain(values.std(ddof=1))}" if len(values) > 2 else "too few to summarise"
