"""How far each posterior moves when the prior, or the likelihood, is raised to a power: by ArviZ's power scaling."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from scipy.special import softmax

from dentspec.arrays import Floats
from dentspec.criticism.priors import correlations, densities, dimension
from dentspec.errors import DentspecError
from dentspec.features.misclassified.reading import Misclassified
from dentspec.features.terms.selection import Selected
from dentspec.model.model import BoundModel
from dentspec.replay.likelihood import Likelihood
from dentspec.results.record import Record

THRESHOLD, _POWERS = 0.05, (0.99, 1.01)  # ArviZ's
_SHIFTS = 6
_FEWEST_DRAWS = 100


def sensitivity(fit: Record) -> pd.DataFrame:
    model, joint = fit.model, fit.joint
    readings = [family for v in model.variables if isinstance(family := v.family, Misclassified)]
    if model.has_cut:
        message = "power scaling reweights a joint posterior, and a fit with `cut = true` has none"
        raise DentspecError(message, hint="fit again with other priors, or without the cut")
    if len(joint) < _FEWEST_DRAWS:
        raise DentspecError(
            f"power scaling needs {_FEWEST_DRAWS} draws, and this fit has {len(joint)}", hint="fit for longer"
        )
    names = [name for name in fit.summary().index if np.ptp(joint.parameters[name])]
    draws, likelihood = np.column_stack([joint.parameters[name] for name in names]), Likelihood(model)
    prior = log_prior(model, joint.parameters)
    data = np.array([likelihood(joint[number]).sum() for number in range(len(joint))])
    # Paired with the wrong draws, the weights can move a posterior only by Monte Carlo error.
    shifts = np.linspace(0.25, 0.75, _SHIFTS) * len(prior)
    noise = np.sqrt(np.mean([_moves(draws, np.roll(prior, int(shift))) ** 2 for shift in shifts], axis=0))
    table = pd.DataFrame({"prior": _moves(draws, prior), "likelihood": _moves(draws, data), "prior_noise": noise})
    table["flagged"] = (table["prior"] >= THRESHOLD) & (table["prior"] > 2 * noise)
    findings = {
        "prior and data may conflict": table["flagged"] & (table["likelihood"] >= THRESHOLD),
        "strong prior, weak data": table["flagged"],
        "too few draws to tell": table["prior"] >= THRESHOLD,
    }
    table["diagnosis"] = np.select(list(findings.values()), list(findings), "")
    notes = dict(_left_out(model, readings))
    table["left_out"] = [notes.get(name, "") for name in names]
    return table.set_axis(pd.Index(names, name="parameter"))


def log_prior(model: BoundModel, draws: dict[str, Floats]) -> Floats:
    """For each draw, up to a constant. Priors that depend on other parameters are part of the model, and not scaled."""
    known = densities(model)
    logs = {name: each.log(draws[name]) for name, each in known.items() if name in draws and each.prior.name != "lkj"}
    for term in _selected(model):
        logs.pop(term.indicator.name.replace("included(", "inclusion(", 1), None)
        # While a term is out of the model, its slab follows the prior.
        for (_, name, _), effect in zip(term.coefficient.elements(), term.effects, strict=True):
            if name in known:
                included = draws[term.indicator.name] == 1
                logs[name] = np.where(included, known[name].log(draws[effect.name]), known[name].mean_log())
    parts = list(logs.values())
    for parameter in model.parameters:
        for _, name, prior in parameter.elements():
            if prior.name == "lkj" and prior.constants:
                parts.append((prior.constants[0] - 1) * _log_determinant([draws[n] for n in correlations(model, name)]))
    # A draw can round to the very edge of its prior, where the density is 0 or infinite.
    finite = (part.clip(*np.quantile(part[np.isfinite(part)], [0, 1])) for part in parts if np.isfinite(part).any())
    return np.asarray(sum(finite, np.zeros(len(next(iter(draws.values()))))))


def _log_determinant(pairs: list[Floats]) -> Floats:
    size = dimension(len(pairs))
    lower = np.zeros((len(pairs[0]), size, size))
    lower[:, *np.tril_indices(size, -1)] = np.column_stack(pairs)
    return np.asarray(np.linalg.slogdet(lower + lower.swapaxes(1, 2) + np.eye(size))[1])


def _selected(model: BoundModel) -> list[Selected]:
    return [term for predictor in model.predictors for term in predictor.terms if isinstance(term, Selected)]


def _moves(draws: Floats, log_density: Floats) -> Floats:
    """For each column, as `arviz.psense` computes it."""
    if np.ptp(log_density) < 1e-9:  # a level density has no tail for ArviZ to smooth, and no power changes it
        return np.zeros(draws.shape[1])
    weights = [softmax(array_stats.power_scale_lw(log_density - log_density.mean(), power)) for power in _POWERS]
    each = (np.broadcast_to(values, draws.T.shape)[:, None] for values in (draws.T * 1.0, *weights))
    return np.asarray(array_stats.power_scale_sense(*each, *_POWERS))


def _left_out(model: BoundModel, readings: list[Misclassified]) -> Iterator[tuple[str, str]]:
    """For some parameters, what bears on them and is not scaled."""
    for parameter in model.parameters:
        for _, name, prior in parameter.elements():
            if not prior.fixed and prior.constants is None:
                yield name, "its prior, which depends on a param"
    validated = {family.variable.name for family in readings if family.validation}
    processes = {t.name for p in model.predictors for t in p.terms if any(parent.internal for parent in t.parents)}
    for quantity in model.quantities:
        if quantity.owner in validated:
            yield quantity.name, "the likelihood of the validation data"
        elif quantity.indicator or any(name.endswith("inclusion") for name in quantity.classes):
            yield quantity.name, "the prior on inclusion"
        elif any(quantity.member.endswith(f"mean({name})") for name in processes):
            yield quantity.name, "the priors of the atoms and their weights"
