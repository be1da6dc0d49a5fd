"""Where each row came from, so that a message can point into the user's own file."""

from dataclasses import dataclass, replace

import numpy as np

from dentspec.arrays import Array, Ints
from dentspec.errors import DentspecError, Span, listing


@dataclass(frozen=True, eq=False)
class Origin:
    name: str
    noun: str  # "line" or "row"
    numbers: Ints  # of each row, counting from 1

    @staticmethod
    def by_position(name: str, size: int) -> "Origin":
        return Origin(name, "row", np.arange(1, size + 1, dtype=np.int64))

    def take(self, rows: Ints) -> "Origin":
        return replace(self, numbers=self.numbers[rows])

    def lines(self, rows: Array | list[int]) -> str:
        """`rows` are positions or a mask."""
        numbers = np.unique(self.numbers[rows]).tolist()
        return f"{self.name} {self.noun}{'' if len(numbers) == 1 else 's'} {listing(numbers)}"

    def error(
        self, message: str, rows: Array | list[int], span: Span | None = None, hint: str | None = None
    ) -> DentspecError:
        error = DentspecError(f"{message} ({self.lines(rows)})", span, hint)
        error.of_rows = True
        return error
