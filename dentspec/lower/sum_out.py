"""Summing discrete unknowns out of the likelihood, one at a time, from the finest level up."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from dentspec.arrays import Bools, Ints, group
from dentspec.graph.builder import Part
from dentspec.graph.expr import ZERO, Expr, Plate, Ref, total
from dentspec.lower import likelihood
from dentspec.model.clusters import RULED_OUT, Cluster
from dentspec.model.lowering import Loop, Lowering
from dentspec.model.variable import Variable

_HEADING = "Unknown {} summed out: the likelihood in each state s, weighted by the state's probability"


@dataclass(frozen=True, eq=False)
class _Message:
    """A log-likelihood for each of some rows, as a function of some unknowns' states."""

    name: str
    rows: Ints
    unknowns: frozenset[Variable]
    value: Callable[[Loop], Expr]
    is_probability: bool


def write(build: Lowering, cluster: Cluster) -> None:
    """Units that lack the same unknowns share a block of code, so none pays for states that it does not have."""
    top, gaps = cluster.top, cluster.gaps()
    patterns, examples = group(gaps, len(gaps[0]))
    ordinary = {member: np.zeros(len(top), dtype=bool) for member in cluster.members}
    for pattern, example in enumerate(examples):
        keep = patterns[top] == pattern
        unknowns = [variable for variable, gap in zip(cluster.unknowns, gaps, strict=True) if gap[example]]
        messages = []
        for member in cluster.members:
            if not (read := frozenset(unknowns) & {member, *member.family.parents()}):
                ordinary[member] |= keep
            elif member not in unknowns:
                messages += _messages(build, member, read, keep)
        states = {v: Plate(f"s{depth + 1}" if depth else "s", v.states) for depth, v in enumerate(unknowns)}
        names = " and ".join(variable.name for variable in unknowns)
        with build.section(Part.LIKELIHOOD, _HEADING.format(names)):
            for variable in unknowns:
                messages = _eliminate(build, variable, keep, states, messages)
    for member, keep in ordinary.items():
        likelihood.write(build, member, keep)
        if member.needed and not member.states:
            likelihood.report_values(build, member)
    for variable, gap in zip(cluster.unknowns, gaps, strict=True):
        if len(known := np.flatnonzero(~gap[top[variable.level.first]])):
            variable.report(build, None, known, "recorded")


def _messages(build: Lowering, member: Variable, read: frozenset[Variable], keep: Bools) -> list[_Message]:
    messages = []
    for case in likelihood.cases(build, member):
        if len(rows := case.rows[keep[case.rows]]):
            is_probability = not case.is_density if case.log_value else member.family.kind != "continuous"
            messages.append(
                _Message(case.name, rows, read, case.log_value or member.family.log_density, is_probability)
            )
    return messages


def _eliminate(
    build: Lowering, variable: Variable, keep: Bools, plates: dict[Variable, Plate], messages: list[_Message]
) -> list[_Message]:
    about = [message for message in messages if variable in message.unknowns]
    others = set(variable.family.parents()).union(*(message.unknowns for message in about)) - {variable}
    states = {v: plate for v, plate in plates.items() if v in others} | {variable: plates[variable]}
    units = np.flatnonzero(keep[variable.level.first])
    loop = likelihood.loop_over(build, variable, variable.level.first[units], f"unknown_{variable.name}").given(states)
    possible, name = _possible(loop, variable, units), variable.name
    if len(states) > 1:
        possible = build.set(loop.target(f"{name}.possible", plates[variable]), possible)
    parts = [_per_unit(loop, variable, units, message) for message in about]
    note = f"the log-likelihood of what depends on {name}, in each state"
    evidence = build.set(loop.target(f"{name}.evidence", *states.values()), total([possible, *parts]), note)
    probe = possible if len(states) > 1 and isinstance(possible, Ref) else evidence
    if not variable.known.all():
        variable.report(build, probe.name, units, "states")
    is_probability = all(message.is_probability for message in about)
    rest = [message for message in messages if message not in about]
    if len(states) == 1:
        variable.family.add_sum(loop, evidence, is_probability)
        return rest
    outer = [plate for v, plate in states.items() if v is not variable]
    summed = build.set(loop.target(f"{name}.summed", *outer), variable.family.sum_over(loop, evidence))

    def value(at: Loop) -> Expr:
        return summed.at(
            at.own_positions(variable.level.name, np.searchsorted(units, variable.level.codes[at.rows])), *outer
        )

    return [*rest, _Message(name, loop.rows, frozenset(states) - {variable}, value, is_probability)]


def _possible(loop: Loop, variable: Variable, units: Ints) -> Expr:
    values = variable.values[units, None]
    ruled_out = ~np.isnan(values) & (values != np.arange(variable.states))
    if not ruled_out.any():
        return ZERO
    array = loop.build.array(f"{variable.name}_ruled_out", ruled_out.astype(float), loop.name)
    return RULED_OUT * array.at(loop.plate, loop.states[variable])


def _per_unit(loop: Loop, variable: Variable, units: Ints, message: _Message) -> Expr:
    owners = np.searchsorted(units, variable.level.codes[message.rows])
    order = np.argsort(owners, kind="stable")
    rows, owners = message.rows[order], owners[order]
    if np.array_equal(owners, np.arange(len(units))):
        return message.value(replace(loop, rows=rows))
    states = [plate for v, plate in loop.states.items() if v in message.unknowns]
    inner = loop.build.loop(rows, message.name, "l").given(loop.states)
    each = loop.build.set(inner.target(f"{message.name}.fit", *states), message.value(inner))
    return loop.sum_by(owners, each)
