"""Refusing a model that an engine could not hold, before the rough fit or the engine has allocated anything."""

from dataclasses import replace
from math import prod
from typing import Literal

from dentspec.errors import DentspecError, counted
from dentspec.graph.chains import Abridged, ChainLikelihood
from dentspec.graph.expr import Along, Call, Expr, LogDensity, Reduce
from dentspec.graph.nodes import Deterministic, Graph
from dentspec.graph.rewrite import ancestors
from dentspec.limits import MAX_GRAPH_BYTES
from dentspec.lower.program import lower
from dentspec.model.choices import Plan
from dentspec.model.model import BoundModel
from dentspec.plan.discrete import summed_out
from dentspec.plan.planner import Engine

# For each scalar operation of one chain. JAGS makes a node of each; NUTS keeps a value and its gradient.
# NIMBLE needs more than JAGS, so its figure is only a lower bound.
_BYTES = {"jags": 450, "nimble": 450, "nuts": 80}


def check_memory(
    model: BoundModel, engine: Engine, chains: int = 1, plain: bool = False, data: Literal["used", "ignored"] = "used"
) -> None:
    """A graph holds loops and not their elements, so it is cheap to write one just to count them."""
    summed = summed_out(model, must=engine == "nuts", planned=not plain, data=data)
    choices = Plan(
        data, integrates=not plain or bool(summed), hoists=not plain, conjugate=engine != "nuts", summed=summed
    )
    for merges in (False,) if plain else (False, True):  # finding equal rows is slow, so it is the last resort
        each = graph_bytes(lower(model, replace(choices, merges=merges)).graph, engine)
        if each * chains <= MAX_GRAPH_BYTES:
            return
    message = (
        f"this model would need about {each * chains / 1e9:,.0f} GB of memory for {counted(chains, 'chain')} "
        f"on {engine}; the limit is {MAX_GRAPH_BYTES / 1e9:.0f} GB"
    )
    remedies = {
        "fit it with `--engine nuts`, which needs far less": engine != "nuts",
        f"run at most {counted(MAX_GRAPH_BYTES // each, 'chain')}": each <= MAX_GRAPH_BYTES,
        "use fewer terms, or `keep` fewer rows": True,
    }
    raise DentspecError(message, hint="; or ".join(words for words, helps in remedies.items() if helps))


def graph_bytes(graph: Graph, engine: Engine) -> int:
    nodes = list(graph.nodes)
    if engine == "nuts":
        nodes = [node.computed(False) if isinstance(node, Abridged) else node for node in nodes]
        live = ancestors(nodes, (node.target.name for node in nodes if not isinstance(node, Deterministic)))
        nodes = [node for node in nodes if node.target.name in live]
    operations = 0
    for node in nodes:
        inputs = (node.value,) if isinstance(node, Deterministic) else node.inputs()
        each = sum(map(_operations, inputs)) + (not isinstance(node, Deterministic))
        operations += each * prod(plate.size for plate in node.plates)
    return operations * _BYTES[engine]


def _operations(expr: Expr) -> int:
    total, pending = 0, [expr]
    while pending:
        match part := pending.pop():
            case Reduce(over=over) | Along(over=over):
                total += 1 + over.size // 8  # its operands are counted where they are made; here they are pointers
            case ChainLikelihood(layout=layout):
                total += 2 ** layout.site.shape[1] * part.blocks.size // part.chains.size
            case _:
                total += isinstance(part, Call | LogDensity)
                pending += part.children()
    return total
