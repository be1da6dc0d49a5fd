"""The subgroups that each Dirichlet process finds: their bias, their members, and what kinds of unit they hold."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from dentspec.analysis import partitions, snapshots
from dentspec.analysis.findings import Findings, Fitted
from dentspec.analysis.site_traits import Trait, traits
from dentspec.arrays import Bools, Floats, Ints
from dentspec.engines.names import unused
from dentspec.errors import Caution
from dentspec.features.terms.dirichlet import Dirichlet

type Row = dict[str, str | float]

_SINGLETON = "singleton"
_INTERVAL = ("mean", "q2.5", "q97.5")
_COLUMNS = {
    "subgroups": (("subgroup", "unit"), ("size", "share", *_INTERVAL)),
    "subgroup_traits": (("subgroup", "trait", "category"), ("size", "share", "share_elsewhere")),
    "by_trait": (("trait", "category"), ("size", *_INTERVAL)),
}


def analyse(fitted: Fitted) -> Findings:
    findings = Findings()
    for predictor in fitted.model.predictors:
        for term in predictor.terms:
            if isinstance(term, Dirichlet) and snapshots.has_snapshots(fitted):
                _describe(fitted, term, f"{predictor.owner}.{predictor.prefix}{term.name}", findings)
            elif isinstance(term, Dirichlet):
                findings.cautions.append(Caution(f"`{term.name}` has no subgroups: {snapshots.NONE_KEPT}", term.span))
    return findings


def _describe(fitted: Fitted, process: Dirichlet, name: str, findings: Findings) -> None:
    level, kinds = process.membership.level, traits(fitted, process)
    atoms, effects = snapshots.memberships(fitted, process), snapshots.effects(fitted, process)
    keys = {key: np.array(factor.labels, dtype=object)[factor.codes] for key, factor in level.keys.items()}
    by = unused(process.by_name, {column for text, numbers in _COLUMNS.values() for column in (*text, *numbers)})
    rows: dict[str, list[Row]] = {table: [] for table in _COLUMNS}
    subgroup, certainty = np.full(level.size, _SINGLETON, dtype=object), np.empty(level.size)
    for code, label in enumerate(process.by.labels[: process.processes]):
        units, whose = np.flatnonzero(process.by.codes[level.first] == code), {by: label}
        found = partitions.partition(atoms[:, units], effects[:, units])
        groups, certainty[units] = found.subgroups, found.certainty
        for number, places in enumerate(groups, 1):
            subgroup[members := units[places]], named = str(number), whose | {"subgroup": str(number)}
            rows["subgroups"].append(
                {**named, "unit": "", "share": len(places) / len(units), **_bias(effects, members)}
            )
            if len(groups) > 1:
                rows["subgroup_traits"] += [{**named, **row} for row in _shares(kinds, units, members)]
        for unit in units[found.singletons]:
            path = "/".join(labels[unit] for key, labels in keys.items() if key != process.by_name)
            single: Row = {"subgroup": _SINGLETON, "unit": path, "share": 1 / len(units)}
            rows["subgroups"].append({**whose, **single, **_bias(effects, np.array([unit]))})
        rows["by_trait"] += [{**whose, **row} for row in _by_trait(kinds, units, effects[:, units])]
    for table, (text, numbers) in _COLUMNS.items():
        types = dict.fromkeys((by, *text) if by else text, "str") | dict.fromkeys(numbers, "float64")
        if rows[table]:
            findings.tables[f"{name}.{table}"] = pd.DataFrame(rows[table])[list(types)].astype(types)
    own = {f"{name}.subgroup": subgroup, f"{name}.probability": certainty, f"{name}.mean": effects.mean(axis=0)}
    own |= dict(zip((f"{name}.q2.5", f"{name}.q97.5"), np.quantile(effects, [0.025, 0.975], axis=0), strict=True))
    each = pd.DataFrame(keys | {unused(column, keys): values for column, values in own.items()})
    findings.units[f"{name}.subgroups"] = each[process.active[level.first]].reset_index(drop=True)


def _bias(effects: Floats, members: Ints) -> Row:
    return {"size": len(members), **snapshots.interval(effects[:, members].mean(axis=1))}


def _kinds(kinds: dict[str, Trait], units: Ints) -> Iterator[tuple[Row, Bools]]:
    """Each category of each trait, with which of `units` have it in each draw."""
    for name, trait in kinds.items():
        for code, label in enumerate(trait.labels):
            if (having := trait.codes[:, units] == code).any():
                yield {"trait": name, "category": label}, having


def _shares(kinds: dict[str, Trait], units: Ints, members: Ints) -> Iterator[Row]:
    inside = np.isin(units, members)
    for row, having in _kinds(kinds, units):
        share, elsewhere = float(having[:, inside].mean()), float(having[:, ~inside].mean())
        yield row | {"size": share * len(members), "share": share, "share_elsewhere": elsewhere}


def _by_trait(kinds: dict[str, Trait], units: Ints, effects: Floats) -> Iterator[Row]:
    for row, having in _kinds(kinds, units):
        sums, sizes = np.broadcast_arrays((effects * having).sum(axis=1), having.sum(axis=1))
        yield row | {"size": float(sizes.mean())} | snapshots.interval(sums[sizes > 0] / sizes[sizes > 0])
