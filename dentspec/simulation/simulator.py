"""Drawing every modelled column of a design."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from dentspec.arrays import Floats
from dentspec.data.archive import MAIN, Stored
from dentspec.data.labels import fold
from dentspec.engines.joint import Values
from dentspec.errors import DentspecError
from dentspec.evaluate import forward
from dentspec.features.misclassified.reading import Misclassified
from dentspec.features.misclassified.validation import purpose
from dentspec.graph.rewrite import ancestors
from dentspec.model.model import BoundModel
from dentspec.model.variable import Variable
from dentspec.replay.generator import Generator
from dentspec.simulation.design import Design
from dentspec.simulation.outcomes import definitions, inputs, limit_columns, option, reads
from dentspec.simulation.priors import freeze_priors, output_values
from dentspec.simulation.recorder import Recorder, cells_of
from dentspec.simulation.tables import numbers, taken, with_columns
from dentspec.simulation.visits import Visits
from dentspec.syntax.spec import Relation

NAME = "the simulated data"


@dataclass(frozen=True, eq=False)
class Simulation:
    tables: dict[str, Stored]  # as in `Archive`
    truth: dict[str, float]  # every parameter and report that has a true value


class Simulator:
    """A variable is drawn after the columns that it reads have been redrawn and the model bound to them again.

    So `let`, `center`, `by` and `trials` see the new values exactly as a fit will.
    """

    def __init__(self, design: Design, visits: Visits | None = None) -> None:
        self.design, self.model = design, design.bind()
        self.generator = Generator(self.model)
        self._lines = {name.name: line for line in self.model.relations for name in line.names}
        self._recorders = [
            Recorder(variable, self._lines[variable.name], self.model.data, visits, variable.name in design.unrecorded)
            for variable in self.model.variables
            if not variable.internal
        ]
        if visits is not None and not any(recorder.is_censored for recorder in self._recorders):
            raise DentspecError("`visits` is for an outcome with `between` or `event`, and this spec has none")
        self.notes = [str(design.copied)] if design.copied else []
        self.notes += [note for recorder in self._recorders for note in recorder.notes]
        self._stages = self._ordered()

    def _ordered(self) -> dict[str, int]:
        lets, lines = definitions(self.model.spec), self._lines
        writers = {column: name for name, line in lines.items() for column in (name, *_limits(line))}

        @cache
        def stage(name: str, above: frozenset[str] = frozenset()) -> int:
            if name in above:
                raise DentspecError(f"`{name}` cannot be drawn, as it depends on itself", lines[name].span)
            read = reads(inputs(lines[name]), lets) & writers.keys()
            unwritten = {column for column in read if column in lines and lines[column].latent}
            return max(
                (stage(writers[column], above | {name}) + (column not in unwritten) for column in read), default=0
            )

        return {v.name: stage((v.dependants[0] if v.internal else v).name) for v in self.model.variables}

    @property
    def needed(self) -> list[str]:
        """The parameters that the data depend on."""
        points = self.generator.points
        return points.parameters(points.units)

    def draw(self, given: Values, rng: np.random.Generator) -> Simulation:
        tables = dict(self.design.tables)
        tables[MAIN] = taken(tables[MAIN], np.arange(self.model.data.size), NAME)
        generator, held, last = self.generator, dict(given), max(self._stages.values())
        for stage in range(last + 1):
            generator = Generator(self._bound_again(tables, stage)) if stage else generator
            nodes = forward.draw(generator.program.graph, rng, generator.points(held))
            waiting = {key for name, own in self._stages.items() if own > stage for key in (name, purpose(name))}
            held |= {name: values for name, values in generator.points.named(nodes).items() if name not in waiting}
            for recorder in self._recorders:
                if self._stages[name := recorder.variable.name] == stage:
                    values = _finite(recorder.variable, held[name].astype(float))
                    tables[MAIN] = with_columns(tables[MAIN], recorder(values, tables[MAIN].origin, rng))
        for recorder in self._recorders:
            tables |= self._extras(recorder, held, tables)
        return Simulation(tables, self._truth(generator, nodes, given))

    def _bound_again(self, tables: dict[str, Stored], stage: int) -> BoundModel:
        main = tables[MAIN]
        for variable in (recorder.variable for recorder in self._recorders):
            # An old count may exceed its new number of trials.
            if self._stages[variable.name] >= stage and option(self._lines[variable.name], "trials"):
                zeros = numbers(variable.of_rows(variable.values * 0), main.origin)
                main = main if variable.latent else with_columns(main, {variable.name: zeros})
        model = self.design.bind(tables | {MAIN: main})
        freeze_priors(model, self.model)
        return model

    def _extras(self, recorder: Recorder, held: Values, tables: dict[str, Stored]) -> dict[str, Stored]:
        """A column of the true values where the data do not hold them all, and a reading's validation table."""
        changed, main, variable, family = {}, tables[MAIN], recorder.variable, recorder.variable.family
        if recorder.is_censored or not variable.known.all():
            values = variable.of_rows(held[variable.name].astype(float))
            changed[MAIN] = with_columns(main, {self._true_column(variable): cells_of(variable, values, main.origin)})
        if isinstance(family, Misclassified) and family.validation:
            key, rows = purpose(variable.name), family.validation.rows - self.model.data.size
            table = taken(tables[key], rows, f"the simulated {key}")
            columns = {variable.name: held[key]}
            if count := family.line.options.name("count"):
                columns[count.name] = np.ones(len(rows))
            changed[key] = with_columns(table, {name: numbers(each, table.origin) for name, each in columns.items()})
        return changed

    def _true_column(self, variable: Variable) -> str:
        taken_names = {fold(name) for name in (*self.design.outcomes.used, *self.model.data.definitions)}
        name = f"{variable.name}_true"
        while fold(name) in taken_names:
            name += "_"
        return name

    def _truth(self, generator: Generator, nodes: Values, given: Values) -> dict[str, float]:
        """A parameter that the data do not depend on may have been given no value; nor then has a report of it."""
        program = generator.program
        lacking = {element.name for name, element in program.supplied.items() if name not in given}
        values = output_values(program, nodes)
        return {
            output.name: values[output.name]
            for output in program.outputs
            if not (lacking and lacking & ancestors(program.graph.nodes, [output.element.name]))
        }


def _limits(line: Relation) -> list[str]:
    return [name.name for word in ("between", "event") for name in limit_columns(line, word)]


def _finite(variable: Variable, values: Floats) -> Floats:
    if not np.isfinite(values).all():
        hint = "the true values are too extreme; if they come from the priors, narrow those"
        raise DentspecError(f"some simulated values of `{variable.name}` are not finite", variable.span, hint)
    return values
