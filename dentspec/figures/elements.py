"""A fit's summarised parameters with their draws, and choosing among them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from dentspec.arrays import Floats
from dentspec.criticism.column import is_imputed
from dentspec.errors import DentspecError, suggest
from dentspec.expr import labelled
from dentspec.results.record import Record

type Names = str | Sequence[str] | None


@dataclass(frozen=True, eq=False)
class Element:
    name: str
    base: str  # without the label
    label: str
    dimension: str
    draws: Floats  # chain by draw


def elements(fit: Record) -> list[Element]:
    """In the order of the summary."""
    found = {}
    for key, array in fit.idata["posterior"].data_vars.items():
        base, values = str(array.attrs.get("parameter", key)), array.to_numpy()
        if array.ndim == 2:
            found[base] = Element(base, base, "", "", values)
        else:
            for place, label in enumerate(array[dimension := str(array.dims[2])].to_numpy()):
                name = labelled(base, str(label))
                found[name] = Element(name, base, str(label), dimension, values[..., place])
    return [found[name] for name in fit.summary().index if name in found]


def usual(fit: Record) -> list[Element]:
    """Those that vary, less any that is labelled by identifiers or only serves to impute a covariate."""
    levels, imputed = set(fit.units), set[str]()
    if fit.replayable:
        data = fit.model.data
        keys = [list(data.level(name).keys) for name in data.declared_levels]
        levels = {path[-1] for path in keys if data.tooth_column not in path}
        variables = [variable for variable in fit.model.variables if is_imputed(variable)]
        imputed = {v.name for v in variables} | {p.owner for v in variables for p in v.family.predictors}
        imputed = {quantity.name for quantity in fit.model.quantities if quantity.owner in imputed}
    return [
        element
        for element in elements(fit)
        if element.name not in imputed and not levels & set(element.dimension.split(":"))
        if element.draws.min() != element.draws.max()
    ]


def chosen(among: list[Element], names: str | Sequence[str], most: int) -> list[Element]:
    """A name without a label covers all its labels, and `*` stands for any text."""
    found: dict[Element, None] = {}
    for name in listed(names):
        pattern = re.compile(".*".join(map(re.escape, re.split(r"\*+", name))), re.DOTALL)
        if not (matches := [e for e in among if pattern.fullmatch(e.name) or pattern.fullmatch(e.base)]):
            hint = suggest(name, (element.name for element in among), "it can show")
            raise DentspecError(f"this figure has no parameter `{name}`", hint=hint)
        found |= dict.fromkeys(matches)
    if len(found) > most:
        raise DentspecError(f"{len(found):,} parameters are chosen, and this figure holds {most}", hint="name fewer")
    return list(found)


def listed(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else [str(name) for name in names]


def some(shown: int, total: int, noun: str, option: str = "") -> str:
    """For a caption, if there was no room for all."""
    others = f"; the option `{option}` chooses others" if option else ""
    return f" Shown are {shown:,} of {total:,} {noun}{others}." if shown < total else ""
