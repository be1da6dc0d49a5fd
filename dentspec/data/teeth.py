"""A column of teeth as FDI numbers."""

import numpy as np

from dentspec.arrays import Ints
from dentspec.data.columns import Factor
from dentspec.data.origin import Origin
from dentspec.data.values import Faults, fault
from dentspec.dental.chart import ChartError
from dentspec.dental.numbering import SYSTEMS, to_fdi
from dentspec.errors import DentspecError, suggest
from dentspec.expr import Expr, Name


def decode_teeth(teeth: Factor, system: Name, expr: Expr, origin: Origin) -> tuple[Ints, Faults]:
    """Blanks and unknown teeth are -1, and the unknown ones are at fault."""
    numbering = system.name.lower()
    if numbering not in SYSTEMS:
        raise DentspecError(
            f"there is no numbering `{system}`", system.span, suggest(numbering, SYSTEMS, "the numberings are")
        )

    def error(rows: Ints) -> DentspecError:
        try:
            to_fdi(teeth.codes[rows], teeth.labels, numbering)
        except ChartError as problem:
            other = next(name for name in SYSTEMS if name != numbering)
            return origin.error(f"`{expr}`: {problem}", rows, expr.span, f"mend the file; or is it `numbered {other}`?")
        raise AssertionError("these rows were found to be at fault")

    known = np.arange(len(teeth.labels))
    numbers = np.full(len(known) + 1, -1, dtype=np.int64)
    try:
        numbers[known] = to_fdi(known, teeth.labels, numbering)
    except ChartError as problem:
        known = np.delete(known, problem.rows)
        numbers[known] = to_fdi(known, teeth.labels, numbering)
    fdi = numbers[teeth.codes]
    return fdi, fault((fdi < 0) & ~teeth.blank, error)
