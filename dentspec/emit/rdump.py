"""Arrays in R's `dump` format, which both R and the `jags` program read."""

from collections.abc import Mapping

import numpy as np

from dentspec.arrays import Array

_PER_LINE = 10
_SPECIAL = {"nan": "NA", "inf": "Inf", "-inf": "-Inf"}


def r_dump(arrays: Mapping[str, Array]) -> str:
    return "".join(f'"{name}" <- {_array(np.asarray(array, dtype=float))}\n' for name, array in arrays.items())


def _array(array: Array) -> str:
    # `repr` is the shortest text that gives the same double back.
    words = [_SPECIAL.get(word, word).removesuffix(".0") for word in map(repr, array.ravel(order="F").tolist())]
    if array.ndim == 0:
        return words[0]
    lines = (", ".join(words[start : start + _PER_LINE]) for start in range(0, len(words), _PER_LINE))
    vector = "c(" + ",\n  ".join(lines) + ")"
    if array.ndim == 1:
        return vector
    return f"structure({vector},\n  .Dim = c({', '.join(f'{size}L' for size in array.shape)}))"
