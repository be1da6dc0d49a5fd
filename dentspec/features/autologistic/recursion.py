"""A `ChainLikelihood` as plain statements, for BUGS."""

import numpy as np

from dentspec.graph.chains import ChainLikelihood, PerSite
from dentspec.graph.expr import ZERO, Expr, Plate, Position, Reduce, Ref
from dentspec.graph.rewrite import rewrite
from dentspec.model.lowering import Lowering

_WITHOUT, _WITH = Position(0), Position(1)


def write(build: Lowering, name: str, chains: ChainLikelihood) -> Expr:
    """The recursion, and what it makes of the log-likelihood of each chain."""
    layout, block, outer = chains.layout, chains.blocks, chains.outer
    _, left, right, inner = chains.inside.indices
    assert isinstance(left, Plate) and isinstance(right, Plate) and isinstance(inner, Plate)
    facing, which = Plate("t4", left.size), Plate("m", 2)
    at = (block, *outer, which)

    weight = _state_weights(build, name, chains).at(*at, left, right, inner)
    note = "m is 1 without the evidence and 2 with it. Summing over the inner sites leaves a small matrix."
    matrix = build.define(f"{name}.matrix", (*at, left, right), Reduce("log_sum_exp", weight, inner), note)

    forward, previous = Ref(build.name(f"{name}.forward")), np.arange(block.size) - 1
    previous[layout.start[:-1]] = block.size
    before = forward.at(build.array("block_before", previous).at(block), *outer, which, facing)
    joint = chains.between.at(build.array("joint", layout.joint).at(block), facing, left)
    note = "Multiply the matrices along the chain, on the log scale; t4 is the right state of the block before."
    crossing = build.define(f"{name}.crossing", (*at, left, facing), before + joint, note)
    entering = build.define(f"{name}.entering", (*at, left), Reduce("log_sum_exp", crossing, facing))
    passing = build.define(f"{name}.passing", (*at, left, right), entering + matrix)
    build.set(forward.at(*at, right), Reduce("log_sum_exp", passing, left))
    build.set(forward.at(Position(block.size), *outer, which, right), ZERO, "What precedes the first block of a chain.")

    last = build.array("last_block", layout.start[1:] - 1).at(chains.chains)
    ends = Reduce("log_sum_exp", forward.at(last, *outer, which, right), right)
    total = build.define(f"{name}.total", (chains.chains, *outer, which), ends)
    return total.at(chains.chains, *outer, _WITH) - total.at(chains.chains, *outer, _WITHOUT)


def _state_weights(build: Lowering, name: str, chains: ChainLikelihood) -> Ref:
    layout, block, outer = chains.layout, chains.blocks, chains.outer
    states, slot = chains.inside.indices[1:], Plate("k", layout.site.shape[1])
    site = build.array("site", layout.site.clip(0)).at(block, slot)
    filled = build.array("filled", (layout.site >= 0) * 1.0).at(block, slot) if (layout.site < 0).any() else 1.0
    on, off = (build.array(wish, x).at(*states, slot) for wish, x in (("on", layout.on), ("off", 1 - layout.on)))

    def in_slot(part: PerSite) -> Expr:
        return filled * rewrite(part.value, lambda e: site if e == part.over else e)

    note = "Slot k of the block. An empty slot has no edges and no evidence, so it cancels from the likelihood."
    odds = build.define(f"{name}.slot_log_odds", (block, *outer, slot), chains.shared + in_slot(chains.own), note)
    told = build.define(f"{name}.slot_evidence", (block, *outer, chains.state, slot), in_slot(chains.evidence))
    if_off, if_on = (told.at(block, *outer, Position(state), slot) for state in (0, 1))

    weight = Ref(build.name(f"{name}.log_weight"))
    edges = chains.inside.at(build.array("kind", layout.kind).at(block), *states)
    note = "The log weight of each state of the block, without the evidence and then with it."
    free = build.set(weight.at(block, *outer, _WITHOUT, *states), Reduce("sum", on * odds, slot) + edges, note)
    evidence = Reduce("sum", on * if_on, slot) + Reduce("sum", off * if_off, slot)
    return build.set(weight.at(block, *outer, _WITH, *states), free + evidence)
