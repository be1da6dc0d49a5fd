"""What is known of the units of a Dirichlet process, as categories to tabulate its subgroups against."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from dentspec import expr as syntax
from dentspec.analysis.findings import Fitted
from dentspec.analysis.snapshots import values_of
from dentspec.arrays import Floats, Ints, constant_within
from dentspec.data.columns import Factor
from dentspec.dental import numbering
from dentspec.dental.chart import ChartError
from dentspec.dental.surfaces import SITES, to_site
from dentspec.errors import DentspecError
from dentspec.features.terms.dirichlet import Dirichlet
from dentspec.syntax.spec import Categories

_MOST_CATEGORIES = 12


@dataclass(frozen=True, eq=False)
class Trait:
    codes: Ints  # draw by unit of the process's membership, with one row if the trait is known
    labels: tuple[str, ...]


def traits(fitted: Fitted, process: Dirichlet) -> dict[str, Trait]:
    data, level, span = fitted.model.data, process.membership.level, process.span
    found: dict[str, Factor] = {}
    if data.tooth_column:
        with suppress(DentspecError):  # a column that the model never reads may have faults
            fdi = data.fdi(syntax.Name(span=span, name=data.tooth_column))
            found |= {name: Factor(codes(fdi), labels) for name, (codes, labels) in numbering.FACTORS.items()}
            found["position"] = Factor((fdi % 10 > 3).astype(np.int64), ("anterior", "posterior"))
    for name, key in level.keys.items():
        if name not in (process.by_name, data.tooth_column):
            found[name] = Factor(key.codes[level.codes], key.labels)
            found |= _aspects(found[name])
    declared = (line.name.name for line in fitted.model.spec.all(Categories))
    for name in (*data.definitions, *declared):
        if name != process.by_name:
            with suppress(DentspecError):
                found[name] = data.categories(syntax.Name(span=span, name=name))
    known = {
        name: Trait(factor.codes[None, level.first], factor.labels)
        for name, factor in found.items()
        if len(factor.labels) <= _MOST_CATEGORIES
        and np.ptp(factor.codes)
        and constant_within(factor.codes, level.codes)
    }
    # Taken draw by draw: a low reading lowers the estimates of depth and of bias alike, which would link their means.
    return known | {
        parent.name: _thirds(values_of(fitted, parent.name)[:, parent.level.codes[level.first]])
        for parent in process.membership.dependants[0].family.parents()
        if parent.latent and parent.family.kind == "continuous" and constant_within(parent.level.codes, level.codes)
    }


def _aspects(key: Factor) -> dict[str, Factor]:
    """If it names periodontal sites: their side of the tooth, and their place along it."""
    try:
        sites = to_site(key.codes, key.labels)
    except ChartError:
        return {}
    lingual, middle = np.array([["L" in site, len(site) == 1] for site in SITES], dtype=np.int64).T
    return {
        "aspect": Factor(lingual[sites], ("buccal", "lingual")),
        "location": Factor(middle[sites], ("proximal", "mid-tooth")),
    }


def _thirds(values: Floats) -> Trait:
    low, high = (float(f"{cut:.3g}") for cut in np.quantile(values, [1 / 3, 2 / 3]))
    labels = (f"under {low:g}", f"{low:g} to {high:g}", f"{high:g} or more")
    return Trait(np.searchsorted([low, high], values, side="right"), labels)
