"""`neighbors name = graph(...)`: the edges between a variable's units, built for each mouth from the sites present."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from dentspec import expr as syntax
from dentspec import limits
from dentspec.arrays import Array, Ints, constant_within
from dentspec.data.columns import Level
from dentspec.data.labels import matches
from dentspec.data.prepare import prepare_side
from dentspec.dental import graphs
from dentspec.dental.chart import ChartError
from dentspec.dental.surfaces import SITES, SURFACES, to_site, to_surface
from dentspec.errors import DentspecError, counted, listing, suggest
from dentspec.model.arithmetic import arguments
from dentspec.model.scope import Scope
from dentspec.model.sites import SiteGraph
from dentspec.options import Options
from dentspec.syntax.spec import Neighbors

_ARGUMENTS = {"surfaces": 2, "contacts": 2, "sites": 2, "adjacent_teeth": 1, "lattice": 2, "all_pairs": 0, "edges": 2}


def edges_purpose(statement: Neighbors) -> str:
    """What its table of edges is called among a dataset's side tables."""
    return f"edges of {statement.name.name}"


def built(scope: Scope) -> dict[tuple[str, Level], SiteGraph]:
    return scope.shared("neighbor graphs", dict)


def named(scope: Scope, name: syntax.Expr, level: Level) -> SiteGraph:
    statements = {statement.name.name: statement for statement in scope.spec.all(Neighbors)}
    if str(name) not in statements:
        hint = suggest(str(name), statements) or f"add a line such as `neighbors {name} = contacts(tooth, surface)`"
        raise DentspecError(f"no graph is called `{name}`", name.span, hint)
    if (key := (str(name), level)) not in built(scope):
        graph = built(scope)[key] = _Reader(scope, statements[str(name)], level).read()
        alone = level.size - len(np.unique(graph.edges))
        counts = f"{counted(level.size, 'site')} and {counted(len(graph.edges), 'edge')}"
        within = counted(int(graph.mouth.max()) + 1, "unit")
        scope.notes.append(f"graph {name}: {counts} in {within}" + (f"; {alone:,} with no neighbor" if alone else ""))
    return built(scope)[key]


def check_unused(scope: Scope) -> None:
    """A graph that no formula uses is still checked and counted, so that a variant of the spec may use it."""
    used = {name for name, _ in built(scope)}
    for statement in scope.spec.all(Neighbors):
        if statement.name.name not in used:
            # Its sites are the units of whichever level identifies them; if none does, the rows' error says why.
            for level in [*(level for _, level in built(scope)), scope.data.row_level(), *scope.levels()]:
                with suppress(DentspecError):
                    named(scope, statement.name, level)
                    break
            else:
                named(scope, statement.name, scope.data.row_level())


@dataclass
class _Reader:
    scope: Scope
    statement: Neighbors
    level: Level

    def read(self) -> SiteGraph:
        call = self.statement.graph
        if call.function not in _ARGUMENTS:
            hint = suggest(call.function, _ARGUMENTS, "the graphs are")
            raise DentspecError(f"`{call.function}` is not a kind of graph", call.span, hint)
        given = arguments(call, _ARGUMENTS[call.function], options=True)
        within = Options(call.options, ("within",), call.function).get("within")
        mouth = np.zeros(self.level.size, dtype=np.int64)
        if within is not None:
            mouth = self._of_sites(within, self.scope.data.level(within).codes)
        try:
            return self._build(call.function, given, mouth)
        except ChartError as error:
            hint = None
            if "more than once" in error.message:
                hint = "for repeated readings of a site, give its variable `per`" if within else "add `within = child`"
            raise self.scope.data.error(error.message, self.level.first[error.rows], call.span, hint) from None

    def _build(self, kind: str, given: tuple[syntax.Expr, ...], mouth: Ints) -> SiteGraph:
        name, data = self.statement.name.name, self.scope.data
        if kind == "all_pairs":
            sizes = np.bincount(mouth)
            if (sizes * (sizes - 1) // 2).sum() > limits.MAX_EDGES:
                message = f"this graph would have over {limits.MAX_EDGES:,} edges, which is the limit"
                raise DentspecError(message, self.statement.graph.span, "say `within` which units all pairs are")
            return SiteGraph(name, kind, self.level, graphs.all_pairs(mouth), mouth)
        if kind == "lattice":
            row, column = (self._of_sites(axis, self.scope.numbers(axis, "a lattice's axes")) for axis in given)
            return SiteGraph(name, kind, self.level, graphs.lattice(mouth, row, column), mouth, place=(row, column))
        labels = data.categories(given[-1]).labels
        codes = self._of_sites(given[-1], data.categories(given[-1]).codes)
        if kind == "edges":
            edges = graphs.edges(mouth, codes, labels, self._listed(given[0], labels))
            return SiteGraph(name, kind, self.level, edges, mouth, part=codes, part_names=labels)
        tooth = self._of_sites(given[0], data.fdi(given[0]))
        if kind == "adjacent_teeth":
            return SiteGraph(name, kind, self.level, graphs.adjacent_teeth(mouth, tooth), mouth, tooth)
        part = (to_site if kind == "sites" else to_surface)(codes, labels)
        make = {"surfaces": graphs.surfaces, "contacts": graphs.contacts, "sites": graphs.sites}[kind]
        return SiteGraph(
            name, kind, self.level, make(mouth, tooth, part), mouth, tooth, part, SITES if kind == "sites" else SURFACES
        )

    def _of_sites(self, source: syntax.Expr, of_rows: Array) -> Array:
        if not constant_within(of_rows, self.level.codes):
            raise DentspecError(f"the sites are {self.level.name} units, but `{source}` varies within one", source.span)
        return of_rows[self.level.first]

    def _listed(self, file: syntax.Expr, labels: tuple[str, ...]) -> list[tuple[str, str]]:
        if not isinstance(file, syntax.Text):
            raise DentspecError('write `edges("file", site)`, with the file\'s name in quotes', file.span)
        purpose = edges_purpose(self.statement)
        table = prepare_side(self.scope.spec, self.scope.data, purpose, file, self.statement.folder)
        if len(columns := list(table.scope.table.columns)) != 2:
            raise DentspecError(f"{table.name} must have a header and two columns: the ends of each edge", file.span)
        if set(columns) <= set(labels):
            raise DentspecError(f"the first line of {table.name} is an edge, and it must be a header", file.span)
        ends = [table.categories(syntax.Name(span=file.span, name=column)) for column in columns]
        if (blank := ends[0].blank | ends[1].blank).any():
            raise table.error("an edge has a blank end", blank, file.span)
        known = set(labels)
        first, second = ([label if label in known else _as_in(labels, label) for label in end.labels] for end in ends)
        pairs = [(first[a], second[b]) for a, b in zip(ends[0].codes, ends[1].codes, strict=True)]
        if absent := sorted({label for pair in pairs for label in pair} - known):
            self.scope.notes.append(f"{table.name}: no row has the site {listing(absent)}, so those edges are absent")
        return pairs


def _as_in(labels: tuple[str, ...], label: str) -> str:
    """The main table's spelling of a site that an edge list has in another letter case."""
    found = matches(label, labels)
    return labels[found[0]] if len(found) == 1 else label
