"""One table for each level: the columns that identify a unit, then what is known of it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from dentspec.engines.names import unused
from dentspec.engines.units import UnitResult
from dentspec.expr import labelled


def unit_tables(results: Sequence[UnitResult]) -> dict[str, pd.DataFrame]:
    levels: dict[str, list[UnitResult]] = {}
    for result in results:
        levels.setdefault(result.output.level, []).append(result)
    return {level: _table(members) for level, members in levels.items()}


def _table(results: Sequence[UnitResult]) -> pd.DataFrame:
    """Some quantities, such as imputed values, exist for only some units; the others have blanks."""
    longest_first = sorted((result.output for result in results), key=lambda output: -len(output.labels))
    units = pd.Index([label for output in longest_first for label in output.labels], dtype=object)
    numbers = [output.units for output in longest_first if output.units is not None]
    if len(numbers) == len(results):
        units = units[np.argsort(np.concatenate(numbers), kind="stable")]
    units = units.unique()
    columns: dict[str, pd.Series] = {}
    for output in longest_first:
        for name, keys in output.keys.items():
            known = pd.Series(keys, index=pd.Index(output.labels, dtype=object), dtype="str").reindex(units)
            columns[name] = columns[name].fillna(known) if name in columns else known
    columns = {name: keys.fillna("") for name, keys in columns.items()}
    headings: dict[tuple[str, str, str], str] = {}
    for result in results:
        name, labels = result.output.name, pd.Index(result.output.labels, dtype=object)
        for (category, statistic), values in result.columns.items():
            heading = f"{labelled(name, category) if result.output.categories else name}.{statistic}"
            # One quantity may come in pieces, as when it is recorded for some units and unknown for others.
            heading = headings.setdefault((name, category, statistic), unused(heading, columns))
            piece = pd.Series(values, index=labels).reindex(units)
            columns[heading] = columns[heading].fillna(piece) if heading in columns else piece
    return pd.DataFrame({name: column.array for name, column in columns.items()})
