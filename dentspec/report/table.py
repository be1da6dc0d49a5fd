"""A table of text, as the templates show it."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)
    text_columns: int = 1  # the first few, which are set to the left
    strong: int | None = None  # a column to emphasise
    flagged: frozenset[int] = frozenset()  # rows


def interval(low: str, high: str) -> str:
    return f"{low} to {high}" if low and high else ""
