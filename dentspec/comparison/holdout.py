"""CV0 and CV1: errors in predicting binary outcomes that the model was fitted without."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dentspec.arrays import Bools, Floats, Ints
from dentspec.comparison.candidate import Candidate, neighbor_sums
from dentspec.comparison.likelihood import listed
from dentspec.comparison.refits import refit, without
from dentspec.comparison.scores import Holdout
from dentspec.engines.joint import JointDraws
from dentspec.errors import DentspecError
from dentspec.evaluate.states import state_reader
from dentspec.lower.program import lower
from dentspec.model.clusters import clusters
from dentspec.model.model import BoundModel
from dentspec.model.variable import Variable
from dentspec.plan.given import for_likelihood
from dentspec.replay.points import Points

_DRAWS = 1000


def held_out(candidates: Sequence[Candidate], rows: Sequence[Ints], share: float, seed: int) -> list[dict[str, Bools]]:
    """For each fit, the rows in which each binary outcome is held out. They are the same rows in every fit."""
    names = [v.name for k, v in enumerate(candidates[0].outcomes) if all(_binary(c.outcomes[k]) for c in candidates)]
    if not names:
        hint = "they need `bernoulli` or `misclassified` in every fit; --folds holds out any outcome"
        raise DentspecError("CV0 and CV1 are for binary outcomes, and these fits share none", hint=hint)
    rank, chosen = np.random.default_rng(seed).permutation(len(rows[0])), {}
    variables = [variable for variable in candidates[0].outcomes if variable.name in names]
    for variable in variables:
        codes = variable.level.codes[rows[0]]
        # Outcomes of one level are held out together, or one reading would give another away.
        recorded = np.any([other.known for other in variables if other.level is variable.level], axis=0)
        order = np.argsort(rank[np.unique(codes, return_index=True)[1]])
        units = order[recorded[order]][: round(share * recorded.sum())]
        if not 0 < variable.known[units].sum() < variable.known.sum():
            message = f"a share of {share:g} holds out none or all of the {variable.known.sum():,} values"
            raise DentspecError(f"{message} of `{variable.name}`", hint="choose another share")
        chosen[variable.name] = np.isin(codes, units)
    return [{name: held[np.argsort(own)] for name, held in chosen.items()} for own in rows]


def _binary(variable: Variable) -> bool:
    return variable.family.kind == "binary"


def holdout(candidate: Candidate, rows: dict[str, Bools], seed: int) -> Holdout:
    model = without(candidate.name, candidate.model, rows)
    run, values, chances = refit(candidate, model, seed), [], []
    for variable in (variable for variable in candidate.outcomes if variable.name in rows):
        held = variable.known & rows[variable.name][variable.level.first]
        values.append(variable.values[held])
        chances.append(predicted(model, variable.name, run.joint.thinned(_DRAWS))[held])
    ones, chance = np.concatenate(values) == 1, np.concatenate(chances)
    errors = float(chance[~ones].sum()), float((1 - chance[ones]).sum())
    return Holdout(*errors, int((~ones).sum()), int(ones.sum()), run.converged)


def predicted(model: BoundModel, name: str, draws: JointDraws) -> Floats:
    """The posterior probability that each blank of a binary variable is 1. It changes the model's pseudo-likelihood.

    The blanks are summed out like any other unknown state, so this holds under every likelihood.
    """
    for amount in (amount for amount in neighbor_sums(model) if amount.pseudo):
        # The fit dropped each edge with a blank end, but a blank site is predicted from its recorded neighbors.
        ends = np.concatenate([amount.graph.edges, amount.graph.edges[:, ::-1]])
        ends = ends[~np.isnan(amount.recorded[ends[:, 1]])]
        amount.site, amount.neighbor = ends[np.argsort(ends[:, 0], kind="stable")].T
    (variable,), plan = (v for v in model.variables if v.name == name), for_likelihood(model)
    plan = replace(plan, summed=plan.summed | {variable})
    for cluster in clusters(model.variables, plan.summed):
        if obstacle := cluster.obstacle():
            raise DentspecError(f"cannot predict the held-out values of `{name}`: {obstacle}", hint="use --folds")
    program = lower(model, plan)
    points, read, total = Points(program), state_reader(program), np.zeros(variable.level.size)
    outputs = [output for output in program.unit_outputs if output.name == name and output.reading == "states"]
    for values in listed(draws):
        states = read(points(values))
        for output in outputs:
            total[output.units] += states[output.node][output.positions, 1]
    return total / len(draws)
