"""How a continuous value was recorded: exactly, censored (`between`, `event`), or in steps (`floor`, `round`)."""

from dataclasses import dataclass

import numpy as np

from dentspec.arrays import Bools, Floats
from dentspec.errors import DentspecError, counted
from dentspec.model.recorded import outcome, require, unit_numbers
from dentspec.model.scope import Line, Scope
from dentspec.options import items

OPTIONS = ("between", "event", "floor", "round", "top")
_SLACK = 1e-6  # of a step, for decimals that binary cannot hold


@dataclass(frozen=True, eq=False)
class Steps:
    """Values recorded in steps. Step n holds the true values from (n - `below`) * `size` to the next step's."""

    size: float
    below: float
    numbers: Floats  # each unit's step
    top: float  # the last step, which is open; infinite if there is none


@dataclass(frozen=True, eq=False)
class Recording:
    """For each unit, limits on the true value. They are equal if it is exact, and infinite where open."""

    low: Floats
    high: Floats
    names: tuple[str, str]  # for the two limits in generated code
    steps: Steps | None = None

    @property
    def exact(self) -> Bools:
        return np.asarray(self.low == self.high)

    @property
    def informative(self) -> Bools:
        return np.isfinite(self.low) | np.isfinite(self.high)

    def kinds(self) -> dict[str, Bools]:
        """The units with each kind of censoring."""
        low, high = np.isfinite(self.low), np.isfinite(self.high)
        return {"interval": low & high & ~self.exact, "right": low & ~high, "left": ~low & high}

    def middle(self, positive: bool) -> Floats:
        """A plausible value between each unit's limits; NaN if it has none."""
        ends = np.concatenate([self.low[np.isfinite(self.low)], self.high[np.isfinite(self.high)]])
        step = (float(ends.std()) if len(ends) else 0.0) / 2 or 1.0
        low, high = np.where(np.isinf(self.low), np.nan, self.low), np.where(np.isinf(self.high), np.nan, self.high)
        above, below = (low * 1.3, high * 0.6) if positive else (low + step, high - step)
        return np.where(np.isnan(high), above, np.where(np.isnan(low), below, (low + high) / 2))


def read(scope: Scope, line: Line, family: str, positive: bool) -> Recording:
    options, name = line.options, line.name.name
    for first, second in (("between", "event"), ("between", "floor"), ("between", "round"), ("floor", "round")):
        if first in options and second in options:
            raise DentspecError(f"`{first}` and `{second}` cannot be used together", options[second].span)
    if "top" in options and "floor" not in options and "round" not in options:
        raise DentspecError(
            "`top` is the last step of `floor` or `round`, so it needs one of them", options["top"].span
        )
    steps = None
    if "between" in options:
        low, high, names = _between(scope, line, family)
    else:
        if line.statement.latent and (given := [word for word in OPTIONS if word in options]):
            raise DentspecError(f"`{given[0]}` describes a column, and `{name}` is latent", options[given[0]].span)
        values = outcome(scope, line, family)
        low, high, names = values, values, (f"{name}_lower", f"{name}_upper")
        if steps := _steps(scope, line, values):
            low = values - steps.below * steps.size
            high = np.where(steps.numbers == steps.top, np.inf, low + steps.size)
        if "event" in options:
            high, steps = np.where(_events(scope, line, values), high, np.inf), None
        if positive:
            require(scope, line, values, values >= 0, f"a `{family}` value cannot be negative")
    if positive:
        hint = "if it only means below the first step or visit, say so with `floor`, `round` or `between`"
        require(scope, line, high, high > 0, f"a `{family}` value must be above 0", hint)
        low = np.where(low <= 0, -np.inf, low)
    low, high = np.where(np.isnan(low), -np.inf, low), np.where(np.isnan(high), np.inf, high)
    recording = Recording(low, high, names, steps)
    if any(word in options for word in OPTIONS):
        kinds = {f"{kind}-censored": units for kind, units in recording.kinds().items()}
        counts = {"exact": recording.exact} | kinds | {"with no limit, adding nothing": ~recording.informative}
        shown = (f"{int(units.sum()):,} {kind}" for kind, units in counts.items() if units.any())
        scope.notes.append(f"{name}: {counted(line.level.size, 'value')}: {', '.join(shown)}")
    return recording


def _between(scope: Scope, line: Line, family: str) -> tuple[Floats, Floats, tuple[str, str]]:
    ends = items(line.options["between"])
    if len(ends) != 2:
        raise DentspecError("`between` takes two ends, as in `between = (left, right)`", line.options["between"].span)
    low, high = (unit_numbers(scope, line, end, "an end of `between`") for end in ends)
    require(scope, line, low, ~(low > high) & (low < np.inf), f"`{ends[0]}` cannot exceed `{ends[1]}`")
    require(scope, line, high, high > -np.inf, f"`{ends[1]}` cannot be minus infinity")
    if family in ("weibull", "lognormal"):
        require(scope, line, low, (low >= 0) | np.isinf(low), f"`{ends[0]}` cannot be negative")
    if not line.statement.latent and line.name.name in scope.data.names():
        # A column of the variable's own name gives the exact value where there is no interval.
        values, open_ = outcome(scope, line, family), np.isnan(low) & np.isnan(high)
        require(scope, line, values, ~(values < low) & ~(values > high), f"`{line.name}` must lie between its ends")
        low, high = np.where(open_, values, low), np.where(open_, values, high)
    return low, high, (str(ends[0]), str(ends[1]))


def _steps(scope: Scope, line: Line, values: Floats) -> Steps | None:
    word = "floor" if "floor" in line.options else "round"
    if (step := line.options.number(word)) is None:
        return None
    if step <= 0:
        raise DentspecError(f"`{word}` is the size of a step, so it must be above 0", line.options[word].span)
    numbers = np.round(values / step)
    on_step = np.isclose(values / step, numbers, rtol=0, atol=_SLACK)
    require(scope, line, values, on_step, f"with `{word} = {step:g}`, `{line.name}` must be a multiple of {step:g}")
    last = np.inf
    if (top := line.options.number("top")) is not None:
        if abs(top / step - (last := float(np.round(top / step)))) > _SLACK:
            raise DentspecError(f"`top` is a step, so it must be a multiple of {step:g}", line.options["top"].span)
        require(scope, line, values, numbers <= last, f"`{line.name}` cannot exceed `top`, which is {top:g}")
    return Steps(step, 0.0 if word == "floor" else 0.5, numbers, last)


def _events(scope: Scope, line: Line, values: Floats) -> Bools:
    source = line.options["event"]
    events = unit_numbers(scope, line, source, "`event`")
    require(scope, line, events, np.isin(events, (0, 1)), f"`{source}` must be 1 for an event or 0 if censored")
    require(scope, line, values, ~np.isnan(events), f"`{line.name}` must be blank where `{source}` is")
    return np.asarray(events == 1)
