"""Joint draws of per-unit quantities, the same evenly spaced ones for each."""

from weakref import WeakKeyDictionary

import numpy as np

from dentspec.analysis.findings import Fitted
from dentspec.arrays import Array, Floats, Ints
from dentspec.engines.units import spread
from dentspec.engines.unknowns import supports, unknown_elements
from dentspec.features.terms.dirichlet import Dirichlet

_MOST_DRAWS = 300  # clustering compares every draw with every other
NONE_KEPT = "this fit kept no joint draws of its units, as with `cut = true`"

# States are drawn once for a fit, so that its tables agree with each other.
_drawn_states = WeakKeyDictionary[Fitted, dict[str, Array]]()


def has_snapshots(fitted: Fitted) -> bool:
    return any(values.size for values in fitted.run.draws.snapshots.values())


def values_of(fitted: Fitted, name: str) -> Floats:
    """Draw by position, for the unit output of this name."""
    output = next(output for output in fitted.program.unit_outputs if output.name == name)
    return np.asarray(_node(fitted, output.node)[:, output.positions], dtype=float)


def memberships(fitted: Fitted, process: Dirichlet) -> Ints:
    """Draw by unit: the atom that it takes. Units that have no effect take the first."""
    variable = process.membership
    atoms = np.zeros((len(values_of(fitted, process.atoms.name)), variable.level.size), dtype=np.int64)
    for output in fitted.program.unit_outputs:
        if output.name == variable.name and output.node:
            draws = _states(fitted)[output.node] if output.reading == "states" else _node(fitted, output.node)
            atoms[:, output.units] = draws[:, output.positions]
    return np.where(variable.known, 0, atoms)


def effects(fitted: Fitted, process: Dirichlet) -> Floats:
    """Draw by unit: the value of its atom."""
    atoms, first = values_of(fitted, process.atoms.name), process.membership.level.first
    active = process.active[first]
    taken = atoms[np.arange(len(atoms))[:, None], process.by.codes[first] * active, memberships(fitted, process)]
    return np.asarray(taken * active)


def interval(draws: Floats) -> dict[str, float]:
    low, high = np.quantile(draws, [0.025, 0.975])
    return {"mean": float(draws.mean()), "q2.5": float(low), "q97.5": float(high)}


def _node(fitted: Fitted, node: str) -> Array:
    draws = fitted.run.draws.snapshots[node]
    chains, length = draws.shape[:2]
    return np.asarray(draws[np.divmod(spread(chains * length, _MOST_DRAWS), length)])


def _states(fitted: Fitted) -> dict[str, Array]:
    """A draw of each state that was summed out, from its probabilities at each draw of the rest."""
    if fitted not in _drawn_states:
        from dentspec.evaluate.states import state_reader  # imports JAX

        graph, read = fitted.program.graph, state_reader(fitted.program)
        support, rng = supports(graph), np.random.default_rng(0)
        unknowns = {
            name: np.where(where, _node(fitted, name), np.int64(-1) if support[name] == "category" else np.nan)
            for name, where in unknown_elements(graph).items()
        }
        each = [
            {node: _pick(shares, rng) for node, shares in read(dict(zip(unknowns, point, strict=True))).items()}
            for point in zip(*unknowns.values(), strict=True)
        ]
        _drawn_states[fitted] = {node: np.stack([states[node] for states in each]) for node in each[0]}
    return _drawn_states[fitted]


def _pick(shares: Floats, rng: np.random.Generator) -> Array:
    below = shares[..., :-1].cumsum(axis=-1) < rng.random((*shares.shape[:-1], 1))
    return np.asarray(below.sum(axis=-1), dtype=np.int16)
