"""A fit whose draws a test supplies, so that an analysis can be tested without sampling."""

import numpy as np

import dentspec
from dentspec.analysis.findings import Fitted
from dentspec.engines.run import Run
from dentspec.engines.settings import Settings
from dentspec.engines.traces import Draws
from dentspec.lower.program import lower
from dentspec.plan.planner import plan


def supposed(text, table, draws=None, count=1):
    """`draws` maps a parameter to its value or its `count` draws. Others are 0, and error rates 0.8."""
    model = dentspec.Model(dentspec.parse(text).spec, warn=lambda _: None).bind(table)
    program = lower(model, plan(model, "nuts"))
    outputs = np.zeros((1, count, len(program.outputs)))
    for column, output in enumerate(program.outputs):
        is_rate = output.base.endswith((".sensitivity", ".specificity"))
        outputs[0, :, column] = (draws or {}).get(output.name, 0.8 * is_rate)
    run = Run("nuts", Settings(), Draws(outputs, {}, {}, False, 0, 1, 0, outputs), [], [], "finished", 1, 1, 0.0, None)
    return Fitted(model, program, run)
