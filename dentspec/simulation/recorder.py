"""From a variable's true values to the columns that record them, with the gaps that the design has."""

import numpy as np

from dentspec.arrays import Floats
from dentspec.data.cells import Cells
from dentspec.data.dataset import Dataset
from dentspec.data.origin import Origin
from dentspec.errors import DentspecError, listing
from dentspec.expr import Name
from dentspec.features.families.recording import Recording
from dentspec.model.variable import Variable
from dentspec.options import Options
from dentspec.simulation import visits as schedules
from dentspec.simulation.outcomes import limit_columns
from dentspec.simulation.tables import labelled, numbers
from dentspec.syntax.spec import Relation

_STEPS = ("floor", "round", "top")
_DECIMALS = 12  # so that three steps of 0.1 are written as 0.3


class Recorder:
    def __init__(
        self, variable: Variable, line: Relation, data: Dataset, visits: schedules.Visits | None, planned: bool
    ) -> None:
        """A `planned` variable has only placeholders, which say nothing of how it is censored."""
        self.variable, self.notes = variable, list[str]()
        self._ends, self._event = limit_columns(line, "between"), limit_columns(line, "event")
        self._steps = Options((o for o in line.family.options if o.name in _STEPS), _STEPS, line.family.function)
        own = Name(span=variable.span, name=variable.name)
        self._has_column = not line.latent and data.has(own.name)
        sources = [*self._ends, *[own] * self._has_column]
        self._blank = np.all([data.column(name).blank for name in sources], axis=0)
        self.is_censored, self._times = bool(self._ends or self._event), None
        if self.is_censored:
            self._recording: Recording = variable.family.recording  # type: ignore[attr-defined]
            self._times = self._schedule(data, visits, planned)

    def _schedule(self, data: Dataset, visits: schedules.Visits | None, planned: bool) -> Floats | None:
        variable, recording = self.variable, self._recording
        if visits is not None:
            return schedules.stated(visits, variable, data)
        if not planned and (recording.exact == recording.informative).all():
            return None
        if not planned and self._event:
            self.notes.append(f"{variable.name}: censoring times are drawn from their Kaplan-Meier estimate")
            return None
        if planned or (times := schedules.common(recording)) is None:
            raise DentspecError(
                f"`{variable.name}` is censored, and the data do not show a schedule of visits",
                variable.span,
                "give the times or their columns, as in --visits 6,12,18",
            )
        self.notes.append(f"{variable.name}: every unit is seen at {listing([f'{t:g}' for t in times[0]], 24)}")
        return times

    def __call__(self, values: Floats, origin: Origin, rng: np.random.Generator) -> dict[str, Cells]:
        variable = self.variable
        if self._ends:
            columns = self._between(values)
        elif self._event:
            last = schedules.follow_up(self._recording, rng) if self._times is None else np.fmax.reduce(self._times, 1)
            last = np.where(last > variable.family.support[0], last, np.nan)
            seen = np.where(np.isnan(last), np.nan, values <= last)
            columns = {variable.name: self._stepped(np.minimum(values, last)), self._event[0].name: seen}
        else:
            columns = {variable.name: self._stepped(values)} if self._has_column else {}
        return {
            name: cells_of(variable, np.where(self._blank, np.nan, variable.of_rows(each)), origin)
            for name, each in columns.items()
        }

    def _between(self, values: Floats) -> dict[str, Floats]:
        low, high = (values, values) if self._times is None else schedules.interval(values, self._times)
        low = np.maximum(low, self.variable.family.support[0])
        columns = {
            end.name: np.where(np.isinf(at), np.nan, at) for end, at in zip(self._ends, (low, high), strict=True)
        }
        return {self.variable.name: np.where(low == high, values, np.nan)} | columns if self._has_column else columns

    def _stepped(self, values: Floats) -> Floats:
        floor, top = self._steps.number("floor"), self._steps.number("top")
        if (step := floor or self._steps.number("round")) is None:
            return values
        stepped = (np.floor(values / step + (0 if floor else 0.5)) * step).round(_DECIMALS)
        return np.asarray(stepped if top is None else np.minimum(stepped, top))


def cells_of(variable: Variable, of_rows: Floats, origin: Origin) -> Cells:
    if variable.labels:
        return labelled(np.nan_to_num(of_rows, nan=-1).astype(np.int64), variable.labels, origin)
    return numbers(of_rows, origin)
