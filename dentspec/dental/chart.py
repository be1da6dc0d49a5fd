"""What every reader of a dental chart shares: the error, and the decoding of labelled columns."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Ints = NDArray[np.int64]
type Bools = NDArray[np.bool_]


class ChartError(ValueError):
    """Rows that describe no possible mouth. `rows` index the input arrays, from 0, in ascending order."""

    def __init__(self, message: str, rows: ArrayLike) -> None:
        super().__init__(message, rows)
        self.message = message
        self.rows: Ints = np.unique(np.asarray(rows, dtype=np.int64))

    def __str__(self) -> str:
        return self.message


def decode(codes: Ints, labels: Sequence[str], read: Callable[[str], int | None], what: str, expected: str) -> Ints:
    """`read` applied to each row's label. A negative code is a blank; a label that no row uses may be anything."""
    if (codes < 0).any():
        raise ChartError(f"the {what} is blank", np.flatnonzero(codes < 0))
    values = [read(label.strip()) for label in labels]
    unknown = np.array([value is None for value in values], dtype=bool)[codes]
    if unknown.any():
        names = [repr(labels[code]) for code in np.unique(codes[unknown])]
        listed = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
        raise ChartError(f"unknown {what} {listed}; expected {expected}", np.flatnonzero(unknown))
    return np.array([value or 0 for value in values], dtype=np.int64)[codes]
