"""When each unit is looked at: the schedule that censors a simulated time."""

from collections.abc import Iterable, Sequence

import numpy as np

from dentspec.arrays import Floats, constant_within
from dentspec.data.columns import Numeric
from dentspec.data.dataset import Dataset
from dentspec.data.labels import is_number
from dentspec.errors import DentspecError
from dentspec.expr import Name
from dentspec.features.families.recording import Recording
from dentspec.model.variable import Variable

type Visits = str | float | Sequence[str | float]

# With more distinct ends than this, they are each unit's own dates and no common schedule.
_MOST_COMMON_VISITS = 24


def stated(visits: Visits, variable: Variable, data: Dataset) -> Floats:
    """Unit by visit, NaN where one is missed. Each visit is one time for all, or a column of times."""
    listed = list(visits) if isinstance(visits, Iterable) and not isinstance(visits, str) else [visits]
    words = [word.strip() for visit in listed for word in str(visit).split(",") if word.strip()]
    if not words:
        raise DentspecError("`visits` lists no visit", hint="give times or columns, as in --visits 6,12,18")
    times = np.column_stack(np.broadcast_arrays(*(_visit(word, variable, data) for word in words)))
    if np.nanmax(times) <= variable.family.support[0]:
        raise DentspecError(f"every visit is before any value that `{variable.name}` can take")
    return times


def _visit(word: str, variable: Variable, data: Dataset) -> Floats:
    if is_number(word):
        return np.array([float(word)])
    try:
        column = data.column(Name(span=variable.span, name=word))
    except DentspecError as error:
        raise DentspecError(f"`visits` takes numbers or columns: {error.message}", hint=error.hint) from None
    if not isinstance(column, Numeric) or column.blank.all():
        raise DentspecError(f"the visit `{word}` must hold numbers")
    if not constant_within(column.values, variable.level.codes):
        raise DentspecError(
            f"the visit `{word}` varies within a {variable.level.name}, which has one `{variable.name}`"
        )
    return column.values[variable.level.first]


def common(recording: Recording) -> Floats | None:
    """The schedule that the recorded intervals come from, if they share one.

    A unit's own two ends are no schedule: they were picked out by its old value.
    """
    ends = np.concatenate([recording.low, recording.high])
    times = np.unique(ends[np.isfinite(ends)])
    return None if recording.exact.any() or len(times) > _MOST_COMMON_VISITS else times[None, :]


def interval(values: Floats, times: Floats) -> tuple[Floats, Floats]:
    """The last visit before each value and the first at or after it; infinite where there is none."""
    before, after = times < values[:, None], times >= values[:, None]
    return np.where(before, times, -np.inf).max(axis=1), np.where(after, times, np.inf).min(axis=1)


def follow_up(recording: Recording, rng: np.random.Generator) -> Floats:
    """A censoring time for each unit, from the Kaplan-Meier estimate in which events censor the censoring."""
    recorded = recording.informative
    times, censored = recording.low[recorded], np.isinf(recording.high[recorded])
    ends, leaving = np.unique(times[censored], return_counts=True)
    # An event at the same time came first.
    at_risk = len(times) - np.searchsorted(np.sort(times), ends, side="right") + leaving
    left = np.cumprod(1 - leaving / at_risk)
    return np.asarray(np.append(ends, np.inf)[np.searchsorted(-left, -rng.uniform(size=len(recorded)))])
