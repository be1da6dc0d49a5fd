"""Array types, and the few grouping operations that every stage needs."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Bools = NDArray[np.bool_]
type Array = NDArray[Any]


def group(columns: Iterable[Array], size: int) -> tuple[Ints, Ints]:
    """Each row's group among the distinct rows of `columns`, in sorted order, and each group's first row."""
    codes, first = np.zeros(size, dtype=np.int64), np.zeros(min(size, 1), dtype=np.int64)
    for column in columns:
        values, inverse = np.unique(column, return_inverse=True)
        _, first, codes = np.unique(codes * len(values) + inverse, return_index=True, return_inverse=True)
    return codes, first


def constant_within(values: Array, codes: Ints) -> bool:
    """Whether rows with the same code always have the same value. Blanks equal each other."""
    example = np.zeros(int(codes.max(initial=0)) + 1, dtype=values.dtype)
    example[codes] = values
    return bool(np.array_equal(example[codes], values, equal_nan=values.dtype.kind == "f"))
