"""True values, from a JSON file, a mapping or a saved fit, matched to a model's parameters and checked."""

import csv
import json
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from math import isclose, isfinite
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from dentspec.engines.joint import Values
from dentspec.errors import Caution, DentspecError, counted, listing, suggest
from dentspec.model.model import BoundModel
from dentspec.model.prior_book import targets
from dentspec.model.priors import POSITIVE
from dentspec.model.quantity import Quantity
from dentspec.simulation.atoms import stated_atoms
from dentspec.simulation.simulator import Simulator

type TruthSource = str | os.PathLike[str] | Mapping[str, Any]

SUMMARY = "summary.csv"  # in the folder of a saved fit


@dataclass(frozen=True, eq=False)
class Truth:
    parameters: dict[str, float]
    atoms: Values

    @property
    def values(self) -> Values:
        return {name: np.array(value) for name, value in self.parameters.items()} | self.atoms


def read_truth(source: TruthSource, simulator: Simulator, warn: Callable[[str], None], whole: bool = True) -> Truth:
    """A `whole` truth has a value for every parameter that the data depend on."""
    if not isinstance(source, str | os.PathLike | Mapping):
        raise DentspecError(f"a truth must be a dictionary or a path, not {type(source).__name__}")
    model, free = simulator.model, simulator.generator.program.supplied
    try:
        if not isinstance(source, Mapping) and (Path(source).is_dir() or Path(source).suffix == ".csv"):
            entries: dict[str, Any] = {name: mean for name, mean in _posterior_means(Path(source)) if name in free}
        else:
            entries = _unique(_entries(source if isinstance(source, Mapping) else _json(Path(source)), model))
        atoms = stated_atoms(model, entries)
        values = _matched(entries, model, free, warn)
        _check_ranges(values, model)
        if lacking := [q.name for q in model.quantities if q.name in simulator.needed and q.name not in values] * whole:
            template = json.dumps(dict.fromkeys(lacking[:60], "?"), ensure_ascii=False).replace('"?"', "?")
            hint = f"add {template}; or draw them with `simulate --prior`"
            raise DentspecError(
                f"no value is given for {counted(len(lacking), 'parameter')}: {listing(lacking)}", hint=hint
            )
    except DentspecError as error:
        where = "the truth" if isinstance(source, Mapping) else source
        raise DentspecError(f"{where}: {error.message}", error.span, error.hint) from None
    return Truth(values, atoms)


def _text(file: Path) -> str:
    try:
        return file.read_bytes().decode(json.detect_encoding(file.read_bytes()))
    except (OSError, UnicodeError) as error:
        raise DentspecError(f"cannot read it: {getattr(error, 'strerror', error)}") from None


def _json(file: Path) -> Mapping[str, Any]:
    example = 'write one object, such as {"y.Intercept": -1, "y.sd(child)": 0.5}'
    try:
        content = json.loads(_text(file), object_pairs_hook=lambda pairs: _unique(iter(pairs)), parse_int=float)
    except (ValueError, RecursionError) as error:
        raise DentspecError(f"it is not JSON: {error}", hint=example) from None
    if not isinstance(content, dict):
        raise DentspecError("it does not give values by name", hint=example)
    return content


def _posterior_means(path: Path) -> list[tuple[str, float]]:
    try:
        rows = csv.DictReader(_text(path / SUMMARY if path.is_dir() else path).splitlines())
        return [(row["parameter"], float(row["mean"])) for row in rows]
    except (KeyError, ValueError, TypeError, csv.Error):
        raise DentspecError("it is not the summary of a fit, with the columns `parameter` and `mean`") from None


def _unique(pairs: Iterator[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in pairs:
        if name in found:
            raise DentspecError(f"`{name}` is given twice")
        found[name] = value
    return found


def _entries(content: Mapping[str, Any], model: BoundModel, outer: str = "") -> Iterator[tuple[str, Any]]:
    """An inner object holds a variable's parameters, or a parameter's labels."""
    is_owner = any(quantity.owner == outer for quantity in model.quantities)
    for key, value in content.items():
        name = str(key) if not outer else f"{outer}.{key}" if is_owner or outer == "*" else f"{outer}[{key}]"
        yield from _entries(value, model, name) if isinstance(value, Mapping) else [(name, value)]


def loosely(name: str) -> str:
    return "".join(name.replace("`", "").replace('"', "").split()).casefold()


def _spellings(quantity: Quantity) -> list[str]:
    """Its name and its classes, the narrowest first, as for a prior."""
    owners = dict.fromkeys([quantity.owner, quantity.owner.partition("[")[0], "*"])
    own = quantity.name.removeprefix(f"{quantity.owner}.") if quantity.owner else quantity.name
    return targets(owners, dict.fromkeys([own, quantity.member, *quantity.classes]))


def _matched(
    entries: Mapping[str, Any], model: BoundModel, free: Mapping[str, object], warn: Callable[[str], None]
) -> dict[str, float]:
    spellings = {quantity.name: _spellings(quantity) for quantity in model.quantities}
    known = dict.fromkeys(text for texts in spellings.values() for text in texts)

    def meant(name: str) -> str:
        near = [name] if name in known else [text for text in known if loosely(text) == loosely(name)]
        if len(near) != 1:
            raise DentspecError(f"no parameter is called `{name}`", hint=suggest(name, spellings, "the parameters are"))
        return near[0]

    given = _unique((meant(name), _number(name, value)) for name, value in entries.items())
    fixed = {name: prior for each in model.parameters for _, name, prior in each.elements() if prior.fixed}
    derived = [name for name in given if name in spellings and name not in free]
    for name in derived:
        if (
            name in fixed
            and (at := fixed[name].constants)
            and not isclose(at[0] ** (1 / fixed[name].power), given[name])
        ):
            message = f"`{name}` is given as {given[name]:g}, but the spec fixes it"
            raise DentspecError(message, fixed[name].span, "remove one of the two")
    if ignored := [name for name in derived if name not in fixed]:
        warn(str(Caution(f"the values of {listing(ignored)} are not used: they follow from the parameters")))
    found = ((name, next((text for text in texts if text in given), None)) for name, texts in spellings.items())
    return {name: given[text] for name, text in found if text and name in free}


def _number(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not isfinite(value):
        raise DentspecError(f"`{name}` must be a finite number, not {value!r:.40}")
    return float(value)


def _check_ranges(values: Mapping[str, float], model: BoundModel) -> None:
    sds = {group.sd for predictor in model.predictors for group in predictor.groups}
    for parameter in model.parameters:
        for _, name, prior in parameter.elements():
            if prior.name == "lkj":
                _check_correlations(name, [values.get(q.name) for q in model.quantities if q.base == name])
            low, high = parameter.support if parameter.owner else prior.support
            value, may_be_0 = values.get(name), parameter in sds or parameter.support != POSITIVE
            if value is not None and (not low <= value <= high or (value == 0 and not may_be_0)):
                rule = f"from {low:g} to {high:g}" if isfinite(high) else f"{low:g} or more" if may_be_0 else "above 0"
                raise DentspecError(f"`{name}` must be {rule}, not {value:g}")


def _check_correlations(name: str, pairs: list[float | None]) -> None:
    if all(value is None for value in pairs):
        return
    if None in pairs:
        raise DentspecError(f"only some correlations of `{name}` are given", hint=f'for the rest, add "{name}": 0')
    matrix = np.eye(size := round((1 + (1 + 8 * len(pairs)) ** 0.5) / 2))
    matrix[np.tril_indices(size, -1)] = pairs
    if np.linalg.eigvalsh(matrix).min() <= 1e-12:
        hint = "each must be between -1 and 1, and their matrix positive definite"
        raise DentspecError(f"no effects can have the correlations given for `{name}`", hint=hint)
