"""Every feature, under the word that a spec calls it by."""

from collections.abc import Callable, Sequence

from dentspec import expr as syntax
from dentspec.features.autologistic import graphs
from dentspec.features.autologistic import term as neighbors
from dentspec.features.autologistic.family import Autologistic
from dentspec.features.families.binomial import Bernoulli, Binomial
from dentspec.features.families.categorical import Categorical
from dentspec.features.families.counts import NegativeBinomial, Poisson
from dentspec.features.families.normal import Lognormal, Normal
from dentspec.features.families.weibull import Weibull
from dentspec.features.misclassified import panel
from dentspec.features.misclassified.reading import Misclassified
from dentspec.features.terms import dirichlet, offset, selection
from dentspec.model.formula import Formula
from dentspec.model.scope import Scope
from dentspec.model.terms import Term
from dentspec.model.variable import Family

FAMILIES: dict[str, type[Family]] = {
    "bernoulli": Bernoulli,
    "binomial": Binomial,
    "poisson": Poisson,
    "negative_binomial": NegativeBinomial,
    "normal": Normal,
    "lognormal": Lognormal,
    "weibull": Weibull,
    "categorical": Categorical,
    "misclassified": Misclassified,
}

# Each takes the formula, the call as written, and any name given with `as`.
TERMS: dict[str, Callable[[Formula, syntax.Call, str | None], Sequence[Term]]] = {
    "offset": offset.bind,
    "neighbors": neighbors.bind,
    "select": selection.bind,
    "dp": dirichlet.bind,
}

# What must be judged with the whole model in view.
FINISHERS: tuple[Callable[[Scope], None], ...] = (panel.settle, graphs.check_unused)

# Words of the language that this version refuses.
UNAVAILABLE = frozenset(
    {"beta_binomial", "ordinal", "student_t", "gamma", "loglogistic", "zero_inflated", "hurdle"} | {"car", "spline"}
)


def family_of(call: syntax.Call) -> type[Family]:
    has_neighbors = any(isinstance(part, syntax.Call) and part.function == "neighbors" for part in call.walk())
    return Autologistic if call.function == "bernoulli" and has_neighbors else FAMILIES[call.function]
