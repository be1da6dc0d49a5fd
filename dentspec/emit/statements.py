"""Each node of a graph as BUGS statements."""

from dataclasses import replace

from dentspec.emit.bugs import Statement, apply, span, with_index
from dentspec.emit.dialects import JAGS, Dialect, distribution
from dentspec.emit.evidence import censoring, factor
from dentspec.emit.expressions import Expressions
from dentspec.emit.tables import Tables
from dentspec.emit.vectors import Vectors
from dentspec.graph.expr import Along, Call, Law, Plate
from dentspec.graph.nodes import Deterministic, Factor, Graph, Node, Stochastic
from dentspec.lower.ranges import RangedFactor, RowFactor


def statements_by_section(graph: Graph, dialect: Dialect, tables: Tables) -> dict[str, list[Statement]]:
    """The sections that hold any node, in reading order."""
    nodes: dict[str, list[Node]] = {section: [] for section in graph.sections}
    faster = [node for node in graph.nodes if isinstance(node, RowFactor) and dialect is JAGS]
    tables.release(replaced := {name for node in faster for name in node.replaces})
    for node in graph.nodes:
        if node.target.name not in replaced:
            nodes[node.section].append(node)
    explained: set[str] = set()
    return {
        section: [statement for node in members for statement in _statements(node, dialect, tables, explained)]
        for section, members in nodes.items()
        if members
    }


def _statements(node: Node, dialect: Dialect, tables: Tables, explained: set[str]) -> list[Statement]:
    expressions = Expressions(node.target, dialect, tables)
    evidence: list[Statement] = []
    vectors: list[Statement] = []
    if isinstance(node, Deterministic):
        main = Statement(node.target, "<-", expressions.translate(node.value))
        main = _indicators_as_vector(main) if dialect is JAGS else main
    elif isinstance(node, Stochastic):
        main = _stochastic(node, expressions)
        evidence += censoring(node, expressions, tables)
    elif isinstance(node, RangedFactor) and dialect is JAGS:
        *vectors, main = Vectors(node, expressions, tables).statements()
    elif isinstance(node, RowFactor) and dialect is JAGS:
        main = factor(replace(node, log_value=node.row), expressions, tables)
    else:
        assert isinstance(node, Factor), node
        main = factor(node, expressions, tables)
    # An idiom is explained only where the reader first meets it.
    new = [text for text in dict.fromkeys(expressions.explanations) if text not in explained]
    explained.update(new)
    statements = [*expressions.helpers, *vectors, replace(main, notes=(*main.notes, *new)), *evidence]
    first, *rest = statements
    return [replace(first, notes=(node.note, *first.notes)), *rest]


def _indicators_as_vector(statement: Statement) -> Statement:
    """A loop over `equals(x, k)` as one node, where it would be one for each `k` and one more to gather them."""
    match statement.value, statement.target.indices:
        case Call("equals", (x, Plate() as k)), (*_, last) if last == k and k not in x.walk():
            return replace(
                statement, target=with_index(statement.target, k, span(k)), value=apply("equals", x, span(k))
            )
    return statement


def _stochastic(node: Stochastic, expressions: Expressions) -> Statement:
    match node.law:
        case Law("categorical", (Along(_, over),)) if over.size == 1:  # NIMBLE's `dcat` takes no range of one
            return Statement(node.target, "~", apply("dbin", 1, 1), notes=("The only category is 1.",))
    return Statement(node.target, "~", distribution(expressions.law(node.law)), node.truncated)
