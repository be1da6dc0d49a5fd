"""`bernoulli` with `neighbors` in its formula."""

from dentspec.errors import Caution, DentspecError
from dentspec.features.autologistic.term import Neighbors, is_pseudo, readings
from dentspec.features.families.binomial import Bernoulli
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
        if self.pseudo:
            self._caution(scope, line)
        else:
            raise DentspecError("`likelihood = exact` is not available in this version of dentspec", line.name.span)

    def _caution(self, scope: Scope, line: Line) -> None:
        span, hint = line.options["likelihood"].span, "where the graph allows it, `likelihood = exact` is free of this"
        message = "the pseudo-likelihood counts each pair of neighbors twice, so its intervals are too narrow"
        if readings(scope, line.name.name):
            message += "; and it conditions on misclassified neighbors, so its estimates are biased"
        scope.cautions.append(Caution(message, span, hint))

    def describe(self) -> str:
        return f"autologistic, {'pseudo-likelihood' if self.pseudo else 'exact likelihood'}"
