"""`bernoulli` with `neighbors` in its formula."""

from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from dentspec.arrays import Ints
from dentspec.errors import Caution, DentspecError
from dentspec.expr import Call
from dentspec.features.autologistic import rough, simulation
from dentspec.features.autologistic.exact import Exact, field_of, require_chains
from dentspec.features.autologistic.term import Neighbors, is_pseudo, readings
from dentspec.features.families.binomial import Bernoulli
from dentspec.graph.expr import Expr, Ref
from dentspec.model.choices import Plan
from dentspec.model.lowering import Loop, Lowering
from dentspec.model.predictor import Predictor
from dentspec.model.scope import Line, Scope


class Autologistic(Bernoulli):
    OPTIONS = (*Bernoulli.OPTIONS, "likelihood")

    def __init__(self, scope: Scope, line: Line) -> None:
        super().__init__(scope, line)
        self.pseudo = is_pseudo(line)
        self.neighbors = [term for term in self.predictor.terms if isinstance(term, Neighbors)]
        if self.link_name != "logit":
            raise DentspecError("an autologistic model needs the logit link", line.options["link"].span)
        discrete = [parent for parent in self.parents() if parent.states]
        if discrete and (centred := [term for term in self.neighbors if term.amount.centre is None]):
            message = f"`centered = true` ties each site to its neighbors' `{discrete[0].name}`, which is unknown"
            raise DentspecError(message, centred[0].span, "centre on a constant, as in `centered = 0.1`")
        self._read_field = partial(field_of, scope, line.level, self.neighbors)
        self._exact, self.prefers_nuts = None, not self.pseudo
        if self.pseudo:
            self._caution(scope, line)
        else:
            self._exact = Exact(self.variable, self.predictor, self.neighbors, self._read_field())
            require_chains(scope, line.level, self._exact.field, self.neighbors)

    def _caution(self, scope: Scope, line: Line) -> None:
        span, hint = line.options["likelihood"].span, "where the graph allows it, `likelihood = exact` is free of this"
        message = "the pseudo-likelihood counts each pair of neighbors twice, so its intervals are too narrow"
        recorded = {str(name) for name in readings(scope, line.name.name)}
        terms = (
            part for part in line.statement.family.walk() if isinstance(part, Call) and part.function == "neighbors"
        )
        columns = (next((str(given.value) for given in term.options if given.name == "of"), None) for term in terms)
        if recorded and any(column is None or column in recorded for column in columns):
            message += "; and it conditions on misclassified neighbors, so its estimates are biased"
        scope.cautions.append(Caution(message, span, hint))

    def joint_units(self) -> Ints:
        return self._mouths if self._exact else super().joint_units()

    @cached_property
    def _mouths(self) -> Ints:
        assert self._exact
        return self._exact.mouths()[self.variable.level.codes]

    def add_sum(self, loop: Loop, evidence: Ref, is_probability: bool) -> None:
        if self._exact is None:
            super().add_sum(loop, evidence, is_probability)
            return
        value, chains, _ = self._exact.log_likelihood(loop, evidence)
        target = loop.build.factor(chains.target(f"{self.variable.name}.fit"), value, is_probability)
        loop.build.likelihood[target.name] = chains.rows

    def sum_over(self, loop: Loop, evidence: Ref) -> Expr:
        if self._exact is None:
            return super().sum_over(loop, evidence)
        value, chains, chain = self._exact.log_likelihood(loop, evidence)
        stands_for_chain = loop.own_values("first_in_chain", loop.rows == chains.rows[chain])
        return stands_for_chain * value.at(loop.own_positions("chain", chain), *value.indices[1:])

    def given_strengths(self, plan: Plan) -> Predictor | None:
        """The other terms, for a rough fit by the exact likelihood with the strengths at their guesses."""
        if self._exact is None or any(term.amount.centre is None for term in self.neighbors):
            return None
        field = self._exact.field
        strengths = [np.asarray(plan.guesses[term.coefficient].centre) for term in self.neighbors]
        offset = field.centring(strengths, [np.full(field.size, term.amount.centre) for term in self.neighbors])
        offset -= sum(each @ term.means for each, term in zip(strengths, self.neighbors, strict=True))
        return replace(
            self.predictor,
            rows=self.variable.level.first,
            terms=[term for term in self.predictor.terms if term not in self.neighbors],
            working=partial(rough.working, field, strengths, offset, self.variable.guess),
        )

    def simulate(self, build: Lowering) -> Ref:
        """Add a statement from which `evaluate.forward.draw` draws all the sites, under either likelihood."""
        field = self._exact.field if self._exact else self._read_field()
        return simulation.declare(build, self.variable, self.predictor, self.neighbors, field)

    def describe(self) -> str:
        return f"autologistic, {'pseudo-likelihood' if self.pseudo else 'exact likelihood'}"
