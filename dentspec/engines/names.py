"""Names that must differ from each other."""

from collections.abc import Container
from itertools import count


def unused(name: str, taken: Container[str]) -> str:
    """`name`, or else the first of `name_2`, `name_3`, ... that is not taken."""
    return name if name not in taken else next(other for n in count(2) if (other := f"{name}_{n}") not in taken)
