"""From snapshots of nodes to what is reported of each unit."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, prod

import numpy as np

from dentspec.arrays import Array, Floats, Ints
from dentspec.engines.unknowns import supports, unknown_elements
from dentspec.graph.program import Program, UnitOutput

_SINGLE_PRECISION_FROM = 1000  # elements
_STATE_DRAWS = 400  # each costs a gradient, and gives probabilities, which vary far less than states do
_MANY_UNITS = 100_000
_KEPT_VALUES = 8_000_000  # draws are handed on up to this size
_BLOCK = 2048  # units summarised at once

type Snapshots = dict[str, Array]  # chain by draw first


@dataclass(frozen=True, eq=False)
class UnitResult:
    output: UnitOutput
    # One value per unit, by category ("" if there is none) and statistic.
    columns: dict[tuple[str, str], Floats]
    draws: Array | None = None  # chain by draw by unit


def spread(total: int, count: int) -> Ints:
    """Up to `count` evenly spaced positions among `total`."""
    count = min(count, total)
    return np.arange(count) * total // max(count, 1)


def snapshot_dtypes(program: Program) -> dict[str, str]:
    """The nodes that the unit outputs need, and the smallest type that serves for each."""
    shapes, support = program.graph.shapes(), supports(program.graph)
    dtypes = {
        output.node: "float32" if prod(shapes[output.node]) >= _SINGLE_PRECISION_FROM else "float64"
        for output in program.unit_outputs
        if output.reading in ("value", "category")
    }
    if any(output.reading == "states" for output in program.unit_outputs):
        dtypes |= dict.fromkeys(unknown_elements(program.graph), "float64")
    discrete = {"binary": "int8", "category": "int32"}
    return {name: discrete.get(support.get(name, ""), dtype) for name, dtype in dtypes.items()}


def read_units(fits: Sequence[tuple[Program, Snapshots]]) -> list[UnitResult]:
    """The fits have the same unit outputs, and equal numbers of snapshots."""
    outputs = [output for output in fits[0][0].unit_outputs if not output.hidden]
    states = _state_probabilities(fits) if any(output.reading == "states" for output in outputs) else {}
    results, room = [], _KEPT_VALUES
    for output in outputs:
        if output.reading in ("states", "recorded"):
            certain = np.eye(len(output.categories) or 2)
            shares = (states[output.node][output.positions] if output.recorded is None else certain[output.recorded]).T
            named = zip(output.categories, shares, strict=True) if output.categories else [("", shares[1])]
            results.append(UnitResult(output, {(category, "probability"): share for category, share in named}))
            continue
        each = [snapshots[output.node] for _, snapshots in fits]
        draws = each[0] if len(each) == 1 else np.concatenate(each, axis=1)
        columns = _summarise(output, draws.reshape(-1, draws.shape[2]))
        size = draws.shape[0] * draws.shape[1] * len(output.positions)
        kept = output.reading == "value" and size <= room
        room -= size * kept
        results.append(UnitResult(output, columns, np.take(draws, output.positions, axis=2) if kept else None))
    return results


def _summarise(output: UnitOutput, draws: Array) -> dict[tuple[str, str], Floats]:
    if output.reading == "category":
        return {
            (category, "probability"): (draws == position).mean(axis=0)[output.positions]
            for position, category in enumerate(output.categories)
        }
    if draws.dtype == np.int8:
        return {("", "probability"): draws.mean(axis=0)[output.positions]}
    blocks = [_describe(draws[:, first : first + _BLOCK]) for first in range(0, draws.shape[1], _BLOCK)]
    values = np.concatenate(blocks, axis=1)[:, output.positions]
    return {("", name): row for name, row in zip(("mean", "sd", "q2.5", "q97.5"), values, strict=True)}


def _describe(draws: Array) -> Floats:
    # Sorting rows is vectorised, and several times faster than the selection inside `np.quantile`.
    ordered = np.sort(np.ascontiguousarray(draws.T), axis=1)
    count = len(draws)
    places = np.array([0.025, 0.975]) * (count - 1)
    below, above = ordered[:, np.floor(places).astype(int)], ordered[:, np.ceil(places).astype(int)]
    with np.errstate(all="ignore"):
        mean = ordered.mean(axis=1, dtype=float)
        deviations = ordered - mean[:, None]
        sd = np.sqrt(np.vecdot(deviations, deviations) / (count - 1))
        return np.vstack((mean, sd, (below + (above - below) * (places % 1)).T))


def _state_probabilities(fits: Sequence[tuple[Program, Snapshots]]) -> dict[str, Floats]:
    from dentspec.evaluate.states import state_reader  # imports JAX

    totals, count = defaultdict[str, Array](lambda: np.zeros(())), 0
    for program, snapshots in fits:
        read, unknown = state_reader(program), unknown_elements(program.graph)
        support = supports(program.graph)
        flat = {name: snapshots[name].reshape(-1, *where.shape) for name, where in unknown.items()}
        available = min(map(len, flat.values()), default=1)
        units = sum(len(output.positions) for output in program.unit_outputs if output.reading == "states")
        wanted = _STATE_DRAWS if units < _MANY_UNITS else _STATE_DRAWS / 4
        for draw in spread(available, ceil(wanted / len(fits))):
            point = {
                name: np.where(
                    where, flat[name][draw], np.int64(-1) if support[name] == "category" else np.float64("nan")
                )
                for name, where in unknown.items()
            }
            for node, probabilities in read(point).items():
                totals[node] = totals[node] + np.asarray(probabilities)
            count += 1
    return {node: total / count for node, total in totals.items()}
