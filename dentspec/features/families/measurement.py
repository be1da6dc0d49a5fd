"""A latent continuous variable and the columns that measure it, as in `w ~ normal(0 + offset(x))`."""

from dataclasses import dataclass

import numpy as np

from dentspec import expr as syntax
from dentspec.arrays import Floats, Ints, constant_within, group
from dentspec.data.columns import Factor, Numeric
from dentspec.errors import Caution, DentspecError
from dentspec.features.hidden import keep_hidden
from dentspec.features.terms.dirichlet import Dirichlet
from dentspec.features.terms.fixed import Fixed
from dentspec.features.terms.offset import Offset
from dentspec.graph.builder import Part
from dentspec.graph.expr import ZERO, Plate
from dentspec.model.lowering import Lowering
from dentspec.model.parameter import Parameter
from dentspec.model.predictor import Predictor
from dentspec.model.scope import Line, Scope
from dentspec.model.terms import Term
from dentspec.model.variable import Variable
from dentspec.syntax.spec import Relation

_LOG_LINKED = ("lognormal", "poisson", "negative_binomial")


def rough_values(scope: Scope, line: Line, positive: bool) -> Floats:
    """Each unit's mean of the columns that have the latent variable as an offset; NaN where there are none."""
    sums, counts = np.zeros((2, line.level.size))
    for statement in scope.spec.all(Relation):
        family = statement.family
        offsets = (c for c in family.walk() if isinstance(c, syntax.Call) and c.function == "offset")
        if statement.latent or all(name.name != line.name.name for offset in offsets for name in offset.names()):
            continue
        logged = family.function in _LOG_LINKED
        steps = (o.value.value for o in family.options if o.name == "floor" and isinstance(o.value, syntax.Number))
        half_step = sum(steps) / 2
        for column in (scope.data.evaluate(name) for name in statement.names if scope.data.has(name.name)):
            if not isinstance(column, Numeric) or not (logged or family.function == "normal"):
                continue
            present = np.isfinite(column.values)
            values = column.values[present] + half_step
            if positive or logged:
                values = np.log(values.clip(values[values > 0].min(initial=values.max(initial=1.0)) / 2))
            sums += np.bincount(line.level.codes[present], values, line.level.size)
            counts += np.bincount(line.level.codes[present], minlength=line.level.size)
    means = np.divide(sums, counts, out=np.full(len(sums), np.nan), where=counts > 0)
    return np.asarray(np.exp(means) if positive else means)


def check_identified(scope: Scope, latent: Variable, sigma: Parameter) -> None:
    """Its spread can be told from the error of measuring it only by comparing several readings, or by a prior."""
    users = latent.dependants
    if _level_floats(latent):
        message = f"only the priors set the level of `{latent.name}`, as every reading of it has a free bias"
        hint = 'take one reading as unbiased: write `0 +`, `zero = "S"` in `dp`, or `prior y.examiner[S] = 0`'
        scope.cautions.append(Caution(message, latent.span, hint))
    if sigma.stated or not users or not all(user.informed for user in users):
        return
    terms = {user: [t for p in user.family.predictors for t in p.terms if latent in t.parents] for user in users}
    measures = [user for user in users if any(isinstance(term, Offset) for term in terms[user])]
    errors = [p for p in scope.parameters if p.member == "sigma" and p.owner in [u.name for u in measures or users]]
    readings, others = (
        sum((_counts(latent, user) for user in users if (user in measures) == wanted), np.zeros(latent.level.size))
        for wanted in (True, False)
    )
    # A covariate of the latent variable is an instrument, as good as one more reading.
    direct = {term.name for user in users for p in user.family.predictors for term in p.terms}
    instrument = any(t is not p.intercept and t.name not in direct for p in latent.family.predictors for t in p.terms)
    compared = readings.max() > 1 or (readings + others).max() > (1 if instrument else 2)
    if errors and not compared and not any(error.stated for error in errors):
        error, unit = errors[0], latent.level.name
        raise DentspecError(
            f"the data cannot tell `{sigma.name}` from `{error.name}`: no {unit} has two readings of `{latent.name}`",
            latent.span,
            f"measure some units twice and name their level with `per`, fix the error as in "
            f"`prior {error.name} = 0.5`, or give either sigma a prior from another study",
        )
    if not measures and not any(term.coefficient and term.coefficient.stated for u in users for term in terms[u]):
        message = f"only the default priors set the scale of `{latent.name}`, as every use of it has a free slope"
        hint = f"make one column its measurement, with `0 + offset({latent.name})`, or fix `{sigma.name}`"
        scope.cautions.append(Caution(message, latent.span, hint))


def _level_floats(latent: Variable) -> bool:
    def has_free_level(predictor: Predictor) -> bool:
        intercept = predictor.intercept.coefficient if predictor.intercept else None
        free = intercept is not None and not any(prior.fixed for _, _, prior in intercept.elements())
        return free or any(isinstance(t, Dirichlet) and t.processes == len(t.by.labels) for t in predictor.terms)

    predictors = (predictor for user in latent.dependants for predictor in user.family.predictors)
    measures = [p for p in predictors if any(isinstance(t, Offset) and latent in t.parents for t in p.terms)]
    return bool(measures) and all(map(has_free_level, [*measures, *latent.family.predictors]))


def _counts(latent: Variable, user: Variable) -> Floats:
    recorded = ~np.isnan(np.array(user.family.recorded())).all(axis=0)
    return np.bincount(latent.level.codes[user.level.first], recorded, latent.level.size).astype(float)


@dataclass(frozen=True, eq=False)
class Reading:
    """A predictor that is a latent true value plus a bias, which may differ between examiners."""

    predictor: Predictor
    truth: Offset
    examiner: Factor
    processes: list[Dirichlet]
    others: list[Term]

    @property
    def bias_name(self) -> str:
        return f"{self.predictor.owner}.bias"

    def patterns(self) -> tuple[Ints, Ints]:
        """The groups of rows in which the other terms are equal, and the first row of each."""
        return group((values for term in self.others for values in term.inputs()), len(self.examiner.codes))

    def keep(self, build: Lowering, sigma: Parameter) -> None:
        """Have each draw's sigmas kept with its true values, and the sum of the other terms for each pattern."""
        with build.section(Part.DERIVED, "Each examiner's noise and bias, kept for the table of agreement"):
            k = Plate("k", len(sigma.priors))
            keep_hidden(build, sigma.name, build.define(f"{self.predictor.owner}.noise", (k,), sigma.value(build, k)))
            if self.others:
                loop, absorbed = build.loop(self.patterns()[1], "bias_patterns"), self.predictor.absorbed(build)
                inside = self.truth.lower(loop) if any(self.truth in terms for terms in absorbed.values()) else ZERO
                bias = self.predictor.lower(loop, self.others, "bias") - inside
                keep_hidden(build, self.bias_name, build.set(loop.target(self.bias_name), bias))


def reading(predictor: Predictor, sigma_by: Factor | None) -> Reading | None:
    processes = [term for term in predictor.terms if isinstance(term, Dirichlet)]
    match [term for term in predictor.terms if term.parents and term not in processes]:
        case [Offset(parents=(latent,)) as truth] if latent.latent and not latent.states and not truth.amount.columns:
            others = [term for term in predictor.terms if term is not truth and term not in processes]
        case _:
            return None
    factors = [part.factor for term in others if isinstance(term, Fixed) for part in term.covariates.factors]
    keys = [
        Factor(key.codes[term.level.codes], key.labels)
        for term in others
        if term.level
        for key in term.level.keys.values()
    ]
    candidates = [*(process.by for process in processes if process.by_name), *([sigma_by] if sigma_by else [])]
    candidates += [factor for factor in factors + keys if not constant_within(factor.codes, latent.level.codes)]
    return Reading(predictor, truth, candidates[0], processes, others) if candidates else None
