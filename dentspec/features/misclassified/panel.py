"""All the readings of one true state: whether they identify it, and a rough latent-class fit to start from."""

from dataclasses import dataclass

import numpy as np

from dentspec.arrays import Floats, Ints
from dentspec.errors import Caution, DentspecError, listing
from dentspec.features.misclassified.rates import PlainRate, Rate, beta_like
from dentspec.features.misclassified.reading import Misclassified
from dentspec.features.terms.fixed import Fixed
from dentspec.graph.expr import ARRAY_FUNCTIONS
from dentspec.model.priors import Prior
from dentspec.model.scope import Scope
from dentspec.model.variable import Variable

_ROUNDS = 25
_MENDS = (
    'add `validation = "file"`, record the truth in some rows, add another reading, '
    "or state priors such as `prior {0}.sensitivity ~ beta(10, 8)` and `prior {0}.specificity ~ beta(166, 10)`"
)


@dataclass(frozen=True, eq=False)
class Panel:
    truth: Variable
    readings: list[Misclassified]

    @property
    def verified(self) -> bool:
        """Whether the truth is ever observed, here or in a validation table."""
        return bool(self.truth.known.any()) or any(reading.validation for reading in self.readings)


def panels(variables: list[Variable]) -> list[Panel]:
    found = [
        Panel(
            truth,
            [v.family for v in variables if isinstance(v.family, Misclassified) and truth in v.family.truth.parents],
        )
        for truth in variables
    ]
    return [panel for panel in found if panel.readings]


def settle(scope: Scope) -> None:
    """Refuse what the data cannot identify, impose what tells the two states apart, and guess the rest."""
    found = panels(list(scope.variables.values()))
    for variable in scope.variables.values():
        if variable.latent and variable.states and all(panel.truth is not variable for panel in found):
            message = f"nothing reads the latent `{variable.name}`, so the data cannot say which state is which"
            raise DentspecError(message, variable.span, f"add a line such as `report ~ misclassified({variable.name})`")
    for panel in found:
        _require_information(scope, panel)
        if not panel.verified:
            _impose_order(scope, panel)
        _rough_fit(panel)


def _require_information(scope: Scope, panel: Panel) -> None:
    truth, first = panel.truth, panel.readings[0]
    read = [truth.level.codes[r.variable.level.first[r.variable.known]] for r in panel.readings]
    most = np.bincount(np.concatenate(read), minlength=1).max()
    for reading in panel.readings if most == 1 else ():
        _require_rates(scope, panel, reading)
    states = {*truth.values[truth.known], *(s for r in panel.readings if r.validation for s in r.validation.truth)}
    stated = sum(rate.parameter.stated for reading in panel.readings for rate in reading.rates)
    varies = any(term.name != "Intercept" for predictor in truth.family.predictors for term in predictor.terms)
    if most == 2 and len(states) + stated < 2 and not varies and len(truth.dependants) == len(panel.readings):
        message = f"two readings of `{truth.name}` give three proportions, too few for its five parameters"
        hint = f"give `{truth.name}` a covariate that changes its prevalence, or {_MENDS.format(first.variable.name)}"
        raise DentspecError(message, first.line.statement.family.span, hint)


def _require_rates(scope: Scope, panel: Panel, reading: Misclassified) -> None:
    """Where no unit is read twice, each rate needs validation data or a prior."""
    truth, name, span = panel.truth, reading.variable.name, reading.line.statement.family.span
    for state, word, rate in ((1, "sensitivity", reading.sensitivity), (0, "specificity", reading.specificity)):
        lacking = _unverified(reading, rate, truth, state)
        unstated = [label for label, prior in lacking.items() if prior.span is None]
        flat = [label for label, p in lacking.items() if isinstance(rate, PlainRate) and sum(beta_like(p)) < 3]
        if unstated or flat:
            where = f" for {listing(unstated or flat)}" if list(lacking) != [name] and panel.verified else ""
            message = f"one reading cannot identify `{truth.name}`: nothing informs the {word} of `{name}`{where}"
            if unstated:
                raise DentspecError(message, span, _MENDS.format(name))
            scope.cautions.append(Caution(f"{message}, and its prior is flat", span, _MENDS.format(name)))


def _unverified(reading: Misclassified, rate: Rate, truth: Variable, state: int) -> dict[str, Prior]:
    """The groups of a rate in which no reading has a truth known to be `state`, and their priors."""
    variable, table = reading.variable, reading.validation
    rows = variable.level.first[variable.known]
    rows = rows[truth.of_rows(truth.values)[rows] == state]
    rows = np.concatenate([rows, table.rows[table.truth == state]]) if table else rows
    labels, priors = rate.parameter.labels or (variable.name,), {k: p for k, _, p in rate.parameter.elements()}
    if isinstance(rate, PlainRate):
        cells = np.setdiff1d(rate.groups[variable.level.first[variable.known]], rate.groups[rows]).tolist()
    elif len(rows):
        return _unseen_categories(rate, variable.level.first[variable.known], rows)
    else:
        cells = list(priors)
    return {labels[cell]: priors[cell] for cell in cells}


def _unseen_categories(rate: Rate, read: Ints, verified: Ints) -> dict[str, Prior]:
    found = {}
    for term in (term for predictor in rate.predictors for term in predictor.terms if isinstance(term, Fixed)):
        codes, parameter = term.covariates.codes(), term.coefficient
        for cell in np.setdiff1d(codes[read], codes[verified]):
            prior = parameter.priors[cell] or next(parameter.elements())[2]
            found[f"{term.name} {(parameter.labels or ())[cell]}"] = prior
    return found


def _impose_order(scope: Scope, panel: Panel) -> None:
    for reading in panel.readings:
        name = reading.variable.name
        free = [rate for rate in reading.rates[::-1] if not rate.parameter.fixed]
        if free:
            restricted = min(free, key=lambda rate: not isinstance(rate, PlainRate))
            restricted.keep_above_chance(next(rate for rate in reading.rates if rate is not restricted))
        if (reading.sensitivity.highest() + reading.specificity.highest() <= 1).any():
            message = f"the priors of `{name}` make it no better than chance: sensitivity + specificity must exceed 1"
            raise DentspecError(message, reading.line.name.span, "if 1 means negative, recode it with `let`")
        where = " at typical covariates" if reading.predictors else ""
        scope.notes.append(f"{name}: sensitivity + specificity > 1 is imposed{where}, as the truth is never observed")


def _rough_fit(panel: Panel) -> None:
    """EM for the model with no covariates."""
    truth, ilogit, logit = panel.truth, ARRAY_FUNCTIONS["ilogit"], ARRAY_FUNCTIONS["logit"]
    seen = []
    for reading in panel.readings:
        rows = reading.variable.level.first[reading.variable.known]
        seen.append((reading, rows, truth.level.codes[rows], reading.variable.values[reading.variable.known]))
    positives, counts = (
        sum(np.bincount(units, y if part else None, truth.level.size) for _, _, units, y in seen) for part in (1, 0)
    )
    chance: Floats = np.where(truth.known, truth.values, (positives + 0.1) / (counts + 0.3))
    for last in np.arange(_ROUNDS) == _ROUNDS - 1:
        log_odds = np.full(len(chance), logit((chance.sum() + 1) / (len(chance) + 2)))
        for reading, rows, units, y in seen:
            rates = []
            for state, rate in zip((1, 0), reading.rates, strict=True):
                at, weight, right = rows, chance[units] if state else 1 - chance[units], y == state
                if table := reading.validation:
                    # Rough weights must not swamp real verification.
                    weight = np.where(truth.known[units], weight, weight * 1e-3)
                    at, right = np.concatenate([rows, table.rows]), np.concatenate([right, table.reading == state])
                    weight = np.concatenate([weight, table.truth == state])
                stated_right, stated = rate.stated_counts()
                rates.append(
                    float(np.clip((weight @ right + stated_right + 2) / (weight.sum() + stated + 3), 0.02, 0.998))
                )
                if last:
                    rate.learn(at, weight * right, weight, rates[-1])
            if_positive, if_negative = np.log(rates[0] / (1 - rates[1])), np.log((1 - rates[0]) / rates[1])
            log_odds += np.bincount(units, np.where(y == 1, if_positive, if_negative), len(chance))
        chance = np.where(truth.known, truth.values, ilogit(log_odds))
    truth.guess = chance
    truth.certainty = float(np.clip(chance.var() / (chance.mean() * (1 - chance.mean()) + 1e-9), 0.05, 1))
