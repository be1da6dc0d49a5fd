"""The exact likelihood: for each chain, the sum over all states with the evidence, over the sum without it."""

from dataclasses import dataclass, replace

import numpy as np

from dentspec.arrays import Ints, constant_within, group
from dentspec.data.columns import Level
from dentspec.dental.chains import NotAChainError
from dentspec.features.autologistic import recursion
from dentspec.features.autologistic.field import Edges, Field
from dentspec.features.autologistic.term import Neighbors
from dentspec.graph.builder import Part
from dentspec.graph.chains import Abridged, ChainLikelihood, PerSite
from dentspec.graph.expr import Expr, Plate, Reduce, Ref, total
from dentspec.model.clusters import RULED_OUT
from dentspec.model.distinct import distinct
from dentspec.model.lowering import Loop
from dentspec.model.predictor import Predictor
from dentspec.model.scope import Scope
from dentspec.model.terms import Term
from dentspec.model.variable import Variable

_HEADING = """\
{}: the exact autologistic likelihood
The sites form chains of small blocks, such as the teeth of an arch. A state of a block is t1, t2, t3: those of the \
sites that face the block before, that face the block after, and that face neither. The likelihood of a chain is the \
sum over all its states with the evidence, divided by the sum without it."""
_COPIES = "Copies for the sites that differ, which only dentspec's own NUTS engine reads"


@dataclass(frozen=True, eq=False)
class Exact:
    variable: Variable
    predictor: Predictor
    terms: list[Neighbors]
    field: Field

    def mouths(self) -> Ints:
        """For each site, the largest unit that a graph is `within`, or its chain if that unit will not do."""
        mouth = min((term.amount.graph.mouth for term in self.terms), key=lambda codes: len(np.unique(codes)))
        usable = mouth.min() < mouth.max() and constant_within(mouth, self.field.chain)
        return group([mouth if usable else self.field.chain], len(mouth))[0]

    def log_likelihood(self, sites: Loop, evidence: Ref) -> tuple[Ref, Loop, Ints]:
        """That of each chain among `sites`, the loop over those chains, and each site's chain."""
        build, name = sites.build, self.variable.name
        field = self.field.among(self.variable.level.codes[sites.rows])
        layout, state = field.blocks.layout, sites.states[self.variable]
        outer = {variable: plate for variable, plate in sites.states.items() if variable is not self.variable}
        first = sites.rows[field.chains.sites[:, 0]]
        blocks = build.loop(first, "blocks", "j").given(outer)
        chains = build.loop(first[layout.start[:-1]], "chains", "l")
        inside, between = self._edge_weights(sites, field)
        shared = self._shared_terms(sites)
        others = [term for term in self.predictor.terms if term not in shared]
        with build.section(Part.LIKELIHOOD, heading := _HEADING.format(name)):
            own, each = self.predictor.lower(sites.given(outer), others, "site"), np.arange(field.size)
            itemised = ChainLikelihood(
                layout,
                chains.plate,
                blocks.plate,
                self.predictor.lower(blocks, shared, "block"),
                PerSite(own, sites.plate, each),
                PerSite(evidence, sites.plate, each),
                state,
                inside,
                between,
                tuple(outer.values()),
            )
            own, told = _merged(sites, itemised.own), _merged(sites, itemised.evidence)
            node = Abridged(
                target=chains.target(f"{name}.log_likelihood", *outer.values()),
                section=heading,
                value=recursion.write(build, name, itemised),
                shortcut=replace(itemised, own=own, evidence=told),
                itemised=replace(itemised, own=own),
            )
            build.nodes.append(node)
        return node.target, chains, field.chain

    def _shared_terms(self, sites: Loop) -> list[Term]:
        """Those that are constant within every block, unless a group effect that is not has absorbed them."""
        if self.field.blocks.barred.any():  # a site in two slots would get them twice
            return []
        block, absorbed = self.field.chains.block[self.variable.level.codes], self.predictor.absorbed(sites.build)
        varying = [term for term in self.predictor.terms if not all(constant_within(x, block) for x in _inputs(term))]
        varying += [term for group in varying for term in absorbed.get(group, ())]
        return [term for term in self.predictor.terms if term not in varying]

    def _edge_weights(self, sites: Loop, field: Field) -> tuple[Ref, Ref]:
        build, name, blocks = sites.build, self.variable.name, field.blocks
        left, right, inner = (Plate(f"t{axis + 1}", size) for axis, size in enumerate(blocks.layout.on.shape[:3]))

        def weights(edges: Edges, what: str, states: tuple[Plate, ...], more: Expr | float = 0.0) -> Ref:
            kind, pair = Plate("l", edges.strength.shape[1]), Plate("k", edges.strength.shape[2])
            strengths = (
                build.array(f"has_{term.amount.graph.name}", (at >= 0) * 1.0, what).at(kind, pair)
                * term.effect(build, build.array(f"level_{term.amount.graph.name}", at.clip(0), what).at(kind, pair))
                for term, at in zip(self.terms, edges.strength, strict=True)
                if (at >= 0).any()
            )
            strength = build.define(f"{name}.strength_{what}", (kind, pair), total(strengths))
            both = build.array(f"both_{what}", edges.both).at(*states, pair)
            return build.define(f"{name}.{what}", (kind, *states), Reduce("sum", both * strength, pair) + more)

        heading = f"{name}: the strengths of the edges k with two positive ends, for each kind l of block or joint"
        barred: Expr | float = 0.0
        if blocks.barred.any():
            heading += "\nA site that faces both ways has two slots, and states in which they differ are barred."
            barred = RULED_OUT * build.array("barred", blocks.barred).at(
                Plate("l", len(blocks.barred)), left, right, inner
            )
        with build.section(Part.UNITS, heading):
            inside = weights(blocks.inside, "inside", (left, right, inner), barred)
            return inside, weights(blocks.between, "between", (right, left))


def _merged(sites: Loop, part: PerSite) -> PerSite:
    build = sites.build
    if build.plan.conjugate and build.plan.data == "used":  # BUGS would show the copy, and gain nothing
        return part
    with build.section(Part.DERIVED, _COPIES):
        return PerSite(*distinct(build, part.value, part.over, sites.name, _COPIES))


def _inputs(term: Term) -> list[Ints]:
    if isinstance(term, Neighbors) and term.amount.centre == 0:
        return [term.covariates.codes()]
    return term.inputs()


def field_of(scope: Scope, level: Level, terms: list[Neighbors]) -> Field:
    """The terms' edges, with teeth or the units of `all_pairs` proposed as blocks."""
    graphs, strengths = [term.amount.graph for term in terms], []
    for term, graph in zip(terms, graphs, strict=True):
        ends = term.covariates.codes()[level.first][graph.edges]
        if term.by and (differ := ends[:, 0] != ends[:, 1]).any():
            message = f"an edge has one strength, but `{term.by.name}` differs between two neighbors in `{graph.name}`"
            hint = "use a factor that neighbors share, or `likelihood = pseudo`"
            raise scope.data.error(message, level.first[graph.edges[differ.argmax()]], term.span, hint)
        strengths.append(ends[:, 0])
    teeth = (block for graph in graphs if graph.part is not None and (block := graph.block) is not None)
    cliques = (graph.mouth for graph in graphs if graph.kind == "all_pairs")
    block = next(teeth, next(cliques, np.arange(level.size)))
    rank = next((graph.part for graph in graphs if graph.part is not None), np.zeros_like(block))
    return Field(level.size, [graph.edges for graph in graphs], strengths, block, rank)


def require_chains(scope: Scope, level: Level, field: Field, terms: list[Neighbors]) -> None:
    try:
        _ = field.chains
    except NotAChainError as error:
        message = f"the exact likelihood needs neighbors that form chains of small blocks, as teeth do; here {error}"
        hint = "its normalising constant is then out of reach: add `likelihood = pseudo`"
        raise scope.data.error(message, level.first[error.sites], terms[-1].span, hint) from None
