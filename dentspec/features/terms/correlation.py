"""A correlation matrix under an LKJ prior, built from beta variables so that every target can state it."""

from dataclasses import dataclass, field

from dentspec.expr import labelled
from dentspec.graph.bounds import ANY
from dentspec.graph.builder import Part
from dentspec.graph.expr import ONE, Const, Expr, Position, Ref, call, law, total
from dentspec.graph.starts import Start
from dentspec.model.choices import Guess
from dentspec.model.lowering import Lowering
from dentspec.model.parameter import Parameter
from dentspec.model.prior_book import targets
from dentspec.model.priors import default
from dentspec.model.quantity import Quantity
from dentspec.model.scope import Scope


@dataclass(eq=False)
class Correlation:
    scope: Scope
    owner: str  # empty when it spans outcomes
    member: str
    names: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        wanted = targets([self.owner, "*"], [self.member, self.member.partition("(")[0]])
        prior = self.scope.priors.find(wanted, ANY, correlation=True) or default("lkj", 2)
        hyperparameters = self.scope.priors.hyperparameters
        self._parameter = Parameter(self.owner, self.member, ANY, (prior,), None, Guess(0, 0), hyperparameters)
        self._eta = prior.arguments[0]
        self.scope.parameters.append(self._parameter)

    def add(self, name: str) -> int:
        """Make room for one more effect, and return its position."""
        row = len(self.names)
        for column, other in enumerate(self.names):

            def value(build: Lowering, column: int = column) -> Expr:
                return total(self.root(build, column, k) * self.root(build, row, k) for k in range(column + 1))

            label = f"{other},{name}"
            self.scope.quantities.append(Quantity(self.owner, self.member, label, value, ("cor",), "pair"))
        self.names.append(name)
        return row

    def root(self, build: Lowering, row: int, column: int) -> Expr:
        """An element of the lower Cholesky factor."""
        write = self._given_row if build.plan.given else self._row
        return build.once((self, row), lambda: write(build, row))[column]

    def _given_row(self, build: Lowering, row: int) -> list[Expr]:
        name, elements = self._parameter.name, list[Expr]()
        for column in range(row):
            given = build.supply(Ref(build.name(name)), labelled(name, f"{self.names[column]},{self.names[row]}"))
            shared = total(own * self.root(build, column, k) for k, own in enumerate(elements))
            elements.append(build.define(f"{name}_root", (), (given - shared) / self.root(build, column, column)))
        return [*elements, call("sqrt", 1 - total(element**2 for element in elements))]

    def _row(self, build: Lowering, row: int) -> list[Expr]:
        name, size = self._parameter.name, len(self.names)
        heading = (
            f"LKJ prior for {name}: each partial correlation is 2 * beta - 1; together they give a Cholesky factor"
        )
        eta = self._parameter.bound(build, self._eta)
        with build.section(Part.PRIORS, heading):
            betas, roots, left = Ref(build.name(f"{name}_beta{row + 1}")), Ref(build.name(f"{name}_root{row + 1}")), ONE
            elements: list[Expr] = []
            for column in range(row):
                shape, at = eta + (size - 2 - column) / 2, Position(column)
                beta = build.draw(betas.at(at), law("beta", shape, shape), Start(Const(0.5), Const(0.5)))
                elements.append(build.set(roots.at(at), (2 * beta - 1) * call("sqrt", left)))
                # The product form cannot round below zero, as 1 less a sum of squares can.
                left = left * 4 * beta * (1 - beta)
            return [*elements, build.set(roots.at(Position(row)), call("sqrt", left)) if row else ONE]
