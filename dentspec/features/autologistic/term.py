"""`neighbors(g)`: a strength times the number of a site's neighbors that are positive."""

from dataclasses import dataclass

import numpy as np

from dentspec import expr as syntax
from dentspec.arrays import Array, Floats, Ints
from dentspec.errors import DentspecError, counted
from dentspec.features.autologistic import graphs
from dentspec.features.terms.fixed import Fixed, Product
from dentspec.graph.builder import Part
from dentspec.graph.expr import ZERO, Expr, Ref, call, total
from dentspec.model.arithmetic import arguments
from dentspec.model.covariates import Amount, Categories
from dentspec.model.formula import Formula
from dentspec.model.lowering import Loop, Lowering
from dentspec.model.predictor import Predictor
from dentspec.model.priors import default
from dentspec.model.recorded import require, unit_numbers
from dentspec.model.scope import Line, Scope
from dentspec.model.sites import SiteGraph
from dentspec.model.terms import Term
from dentspec.options import Options
from dentspec.syntax.spec import Relation

_PRIOR_SD = 1.5


def is_pseudo(line: Line) -> bool:
    return line.options.choice("likelihood", ("exact", "pseudo"), "exact") == "pseudo"


def readings(scope: Scope, name: str) -> list[syntax.Name]:
    """The columns that are `misclassified` readings of a variable."""
    lines = (line for line in scope.spec.all(Relation) if line.family.function == "misclassified")
    return [reading for line in lines if list(map(str, line.family.arguments)) == [name] for reading in line.names]


@dataclass(eq=False, kw_only=True)
class NeighborSum(Amount):
    """What the strength multiplies. In the exact likelihood the neighbors' states are summed over, not conditioned on,
    so only their centring is left here."""

    predictor: Predictor
    graph: SiteGraph
    site: Ints  # the two ends of each edge that counts, in both directions, sorted by `site`
    neighbor: Ints
    recorded: Floats  # for each site; NaN where it is blank
    centre: float | None  # None is each neighbor's own probability under independence
    pseudo: bool

    def _total(self, of_sites: Floats) -> Floats:
        level = self.graph.level
        return np.asarray(np.bincount(self.site, of_sites[self.neighbor], level.size)[level.codes], dtype=float)

    def inputs(self) -> list[Array]:
        return [self.graph.level.codes]

    def guess(self) -> Floats:
        prevalence = float(np.nanmean(self.recorded))
        centre = prevalence if self.centre is None else self.centre
        return self._total(np.nan_to_num(self.recorded, nan=prevalence) - centre)

    def lower(self, loop: Loop) -> Expr:
        known = (self.recorded if self.pseudo else np.zeros(len(self.recorded))) - (self.centre or 0.0)
        counted_part, level = loop.values(self.name, self._total(known)), self.graph.level
        if self.centre is not None or not len(self.site):
            return counted_part
        expected = loop.build.once(self, lambda: self._expected(loop.build))
        return counted_part - expected.at(loop.positions(level.name, level.codes))

    def _expected(self, build: Lowering) -> Ref:
        predictor, sites = self.predictor, build.units(self.graph.level)
        with build.section(
            Part.UNITS, f"What the neighbors of each site would add up to if {predictor.owner} were independent"
        ):
            alone = log_odds_alone(predictor, sites)
            own = build.once(
                (predictor, "alone"),
                lambda: build.set(sites.target(f"{predictor.owner}.p_alone"), call("ilogit", alone)),
            )
            ends = build.loop(self.graph.level.first[self.site], f"ends_{self.graph.name}", "l")
            each = build.set(
                ends.target(f"{predictor.owner}.p_{self.graph.name}"),
                own.at(ends.own_positions("neighbor", self.neighbor)),
            )
            return build.set(
                sites.target(f"{predictor.owner}.expected_{self.graph.name}"), ZERO + sites.sum_by(self.site, each)
            )


class Neighbors(Fixed):
    def __init__(
        self, formula: Formula, name: str, source: syntax.Call, amount: NeighborSum, by: Categories | None
    ) -> None:
        factors = (by,) if by else ()
        covariates = Product((amount,), factors, (False,) * len(factors), formula.table.size)
        super().__init__(formula.scope, formula.predictor, name, source.span, covariates)
        self.amount, self.by = amount, by
        self.bind([default("normal", 0, _PRIOR_SD)] * len(covariates.cells), ("neighbors",))


def log_odds_alone(predictor: Predictor, sites: Loop) -> Expr:
    """The predictor without its neighbors. The intercept, as sampled, holds what centring took off those."""
    build, left_out = sites.build, [term for term in predictor.terms if isinstance(term, Neighbors)]
    rest = predictor.lower(sites, [term for term in predictor.terms if term not in left_out], "alone")
    return rest - total(term.typical(build) for term in left_out if term in build.plan.centred)


def bind(formula: Formula, source: syntax.Call, alias: str | None) -> list[Term]:
    scope, line, variable = formula.scope, formula.line, formula.variable
    if line.statement.family.function != "bernoulli":
        raise DentspecError("`neighbors` is for the `bernoulli` family: it makes an autologistic model", source.span)
    graph = graphs.named(scope, arguments(source, 1, options=True)[0], line.level)
    options, pseudo = Options(source.options, ("centered", "by", "of"), "neighbors"), is_pseudo(line)
    if "of" in options and not pseudo:
        message = "`of` conditions on recorded neighbors, which only `likelihood = pseudo` does"
        raise DentspecError(message, options["of"].span)
    recorded = _recorded(formula, options.get("of"), pseudo)
    edges = graph.edges[~np.isnan(recorded[graph.edges]).any(axis=1)] if pseudo else graph.edges
    if len(edges) < len(graph.edges):
        dropped = counted(len(graph.edges) - len(edges), "edge")
        scope.notes.append(f"{variable.name}: {dropped} of {graph.name} dropped, as a blank is at one end")
    if not len(edges) and scope.data.fitted is scope.data:
        raise DentspecError(f"the graph `{graph.name}` has no edges, so it has no strength to estimate", source.span)
    site, neighbor = np.concatenate([edges, edges[:, ::-1]]).T
    order = np.argsort(site, kind="stable")
    amount = NeighborSum(
        f"neighbors_{graph.name}",
        ZERO,
        predictor=formula.predictor,
        graph=graph,
        site=site[order],
        neighbor=neighbor[order],
        recorded=recorded,
        centre=_centre(options),
        pseudo=pseudo,
    )
    by = Categories(str(options["by"]), scope.grouping(options["by"], within=line)) if "by" in options else None
    return [Neighbors(formula, f"neighbors({alias or graph.name})", source, amount, by)]


def _centre(options: Options) -> float | None:
    if isinstance(options.get("centered"), syntax.Number | syntax.Unary):
        return options.number("centered")
    return None if options.flag("centered") else 0.0


def _recorded(formula: Formula, of: syntax.Expr | None, pseudo: bool) -> Floats:
    """The values that stand for each site as a neighbor. The exact likelihood uses them only to start from."""
    scope, line, variable = formula.scope, formula.line, formula.variable
    columns = readings(scope, variable.name)
    if pseudo and (len(columns) > 1 or (columns and line.level.size < scope.data.size)):
        message = f"`likelihood = pseudo` conditions on one recorded value, and `{variable.name}` has several readings"
        raise DentspecError(message, line.options["likelihood"].span, "use the default, `likelihood = exact`")
    if of is not None:
        values = unit_numbers(scope, line, of, "`of`")
        require(scope, line, values, np.isin(values, (0, 1)), f"`{of}` must be 0 or 1")
        return values
    if not columns:
        return variable.values if variable.known.any() else np.zeros(line.level.size)
    seen = np.concatenate([scope.numbers(column, "a reading") for column in columns])
    sites = np.tile(line.level.codes, len(columns))[~np.isnan(seen)]
    positive, count = (np.bincount(sites, weights, line.level.size) for weights in (seen[~np.isnan(seen)], None))
    share = np.divide(positive, count, out=np.full(len(count), np.nan), where=count > 0)
    return np.where(variable.known, variable.values, share)
