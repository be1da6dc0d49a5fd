"""`offset(e)`: a term with no coefficient."""

import numpy as np

from dentspec import expr as syntax
from dentspec.arrays import Array
from dentspec.errors import DentspecError
from dentspec.graph.expr import Expr
from dentspec.model.arithmetic import arguments
from dentspec.model.covariates import Amount
from dentspec.model.formula import Formula
from dentspec.model.lowering import Loop
from dentspec.model.terms import Term


class Offset(Term):
    def __init__(self, source: syntax.Call, amount: Amount, size: int) -> None:
        self._size = size
        self.name, self.span, self.amount, self.parents = str(source), source.span, amount, amount.parents

    def inputs(self) -> list[Array]:
        return self.amount.inputs()

    def lower(self, loop: Loop) -> Expr:
        return self.amount.lower(loop)

    def known_part(self) -> Array:
        return self.amount.guess() + np.zeros(self._size)


def bind(formula: Formula, source: syntax.Call, name: str | None) -> list[Term]:
    amount = formula.covariate(arguments(source, 1)[0])
    if not isinstance(amount, Amount):
        raise DentspecError(f"an offset must be numbers, and `{amount.name}` has categories", source.span)
    offset = Offset(source, amount, formula.table.size)
    if not any(parent.latent for parent in amount.parents):
        formula.predictor.allow_for(offset.known_part())
    return [offset]
