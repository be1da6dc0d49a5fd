"""The code of a whole program: one model, or the two stages of a cut."""

import numpy as np

from dentspec.emit.code import emit
from dentspec.graph.program import Program
from dentspec.lower.cut import Cut


def code_of(program: Program, target: str) -> str:
    if not program.cut:
        return emit(program.graph, target).text
    first = (cut := Cut(program)).first_stage()
    return "\n".join(
        emit(stage.graph, target).text for stage in (first, cut.second_stage(np.zeros(len(first.outputs))))
    )
