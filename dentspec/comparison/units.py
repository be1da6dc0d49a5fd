"""The unit that is left out, which all the fits share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dentspec.arrays import Ints, constant_within
from dentspec.comparison.candidate import Candidate, keeps_edges, neighbor_sums, pointwise_level
from dentspec.comparison.matching import column_name
from dentspec.data.archive import MAIN
from dentspec.data.columns import Level
from dentspec.errors import DentspecError, suggest


@dataclass(frozen=True, eq=False)
class Units:
    name: str
    labels: list[str]  # of the scored units
    scored: Ints  # those with a recorded outcome
    codes: list[Ints]  # for each fit, the unit of each of its rows


def shared_units(candidates: Sequence[Candidate], rows: Sequence[Ints], by: str | None) -> Units:
    """Those of `by`, or of the top level. Of crossed top levels, that with the most units."""
    named = [(k, level) for k, candidate in enumerate(candidates) for level in candidate.model.levels]
    named = [*sorted(named, key=lambda pair: pair[1].name), (0, candidates[0].model.data.row_level())]
    options = [(level, level.codes[rows[k]]) for k, level in (named if by is None else [_find(candidates, named, by)])]
    places = [np.argsort(own) for own in rows]

    def obstacle(codes: Ints) -> str | None:
        if not codes.any():
            return "there is only one"
        return next(filter(None, (_splits(c, codes[at]) for c, at in zip(candidates, places, strict=True))), None)

    if not (usable := [(level, codes) for level, codes in options if not obstacle(codes)]):
        level, codes = options[0]
        hint = "choose with --by a level whose units are independent of each other, or use --holdout"
        raise DentspecError(f"cannot leave out one {level.name} at a time: {obstacle(codes)}", hint=hint)
    tops = [
        (level, codes)
        for level, codes in usable
        if not any(other.size < level.size and constant_within(wider, codes) for other, wider in usable)
    ]
    level, codes = max(tops, key=lambda option: option[0].size)
    recorded = candidates[0].recorded_rows[rows[0]]
    if level.name == "row":  # numbered in the shared order, so that the files' own do not matter
        labels, codes = np.array(level.labels())[codes], np.arange(len(codes))
    else:
        labels = np.array(level.labels())
    scored = np.unique(codes[recorded])
    if len(scored) < 2:
        raise DentspecError(f"only one {level.name} has a recorded outcome", hint="choose a finer level with --by")
    return Units(level.name, labels[scored].tolist(), scored, [codes[at] for at in places])


def _find(candidates: Sequence[Candidate], named: list[tuple[int, Level]], by: str) -> tuple[int, Level]:
    for k, level in named:
        if level.name == by:
            return k, level
    for k, candidate in enumerate(candidates):
        if by in candidate.record.archive.tables[MAIN].columns:
            return k, candidate.model.data.level(column_name(str(by)))
    hint = suggest(str(by), (level.name for _, level in named), "the levels are")
    raise DentspecError(f"no fit has a level or a column `{by}`", hint=hint)


def _splits(candidate: Candidate, codes: Ints) -> str | None:
    whole = pointwise_level(candidate.model, candidate.program)
    if not constant_within(codes, whole.codes):
        return f"in {candidate.name}, only each whole {whole.name} has a likelihood of its own"
    for amount in neighbor_sums(candidate.model):
        if not keeps_edges(amount, codes):
            return f"in {candidate.name}, the graph `{amount.graph.name}` joins one to another"
    return None
