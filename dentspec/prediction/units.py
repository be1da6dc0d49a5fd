"""What each draw says of the units of the rows to predict for."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np

from dentspec.arrays import Ints
from dentspec.data.encoded import SEPARATE, places_among
from dentspec.data.labels import quoted
from dentspec.engines.joint import Values
from dentspec.errors import DentspecError, listing
from dentspec.graph.program import UnitOutput
from dentspec.prediction.binding import Bound
from dentspec.prediction.rows import Rows
from dentspec.replay.generator import Generator

type Unit = Literal["typical", "known", "averaged"]
UNITS = ("typical", "known", "averaged")


def translation(rows: Rows, bound: Bound, generator: Generator, unit: Unit) -> Callable[[Values], Values]:
    """From a draw of the fit to values for the rows. Whatever it leaves out is to be averaged over."""
    own, fitted = generator.points.units, Generator(rows.model).points.units
    shared = {name for name, output in own.items() if not output.keys}  # such as the atoms of a Dirichlet process
    constants = {name: np.zeros(len(own[name].positions)) for name in bound.effects if unit == "typical"}
    places = _known(rows, bound, own, fitted) if unit == "known" else {}
    return partial(_translate, generator, fitted.keys() - shared, constants, places)


def _translate(
    generator: Generator, of_units: set[str], constants: Values, places: dict[str, Ints], draw: Values
) -> Values:
    values = {name: value for name, value in draw.items() if name not in of_units} | constants
    values |= {name: np.where(at < 0, np.nan, draw[name][at]) for name, at in places.items() if name in draw}
    return generator.given_data(values)


def _known(rows: Rows, bound: Bound, own: dict[str, UnitOutput], fitted: dict[str, UnitOutput]) -> dict[str, Ints]:
    """Only effects and continuous values: whether discrete unknowns have draws depends on the engine."""
    continuous = {v.name for v in bound.model.variables if not v.states and v is not bound.variable}
    places, data = {}, bound.model.data
    for name in (name for name in own if name in continuous or name in bound.effects):
        if SEPARATE not in own[name].keys:
            places[name] = _places(own[name], fitted[name])
        elif rows.are_fitted and name in continuous:
            places[name] = np.arange(data.size)
    for name in (name for name in bound.effects if name in places and (places[name] < 0).any()):
        output, level = own[name], bound.effects[name]
        unseen = np.flatnonzero(places[name] < 0)
        message = f"the fit has not seen the {level.name} {listing(quoted(output.labels[k] for k in unseen[:6]))}"
        hint = f"leave out the column `{level.name}` to average over it, or predict for a typical or averaged unit"
        raise data.error(message, np.isin(level.codes, unseen), hint=hint)
    if bound.effects and not places:
        levels = listing(list(dict.fromkeys(f"`{own[name].level}`" for name in bound.effects)))
        raise DentspecError(f"{data.name} does not say which units its rows are of", hint=f"add a column for {levels}")
    return places


def _places(own: UnitOutput, fitted: UnitOutput) -> Ints:
    """Where each unit is among the fitted ones, or -1."""
    mine, theirs = [], []
    for key, labels in fitted.keys.items():
        distinct = tuple(dict.fromkeys(labels))
        mine.append(places_among(own.keys[key], distinct))
        theirs.append(places_among(labels, distinct))
    place = {unit: number for number, unit in enumerate(zip(*theirs, strict=True))}
    return np.array([place.get(unit, -1) for unit in zip(*mine, strict=True)])
