"""Binding each `~` line to its family and each formula to its terms, in the order that they need each other."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from math import prod

from dentspec import expr as syntax
from dentspec.bind import imputation, lints, reports, survey, units
from dentspec.bind.sampling import sampling_defaults
from dentspec.data.columns import Level
from dentspec.data.dataset import Dataset
from dentspec.data.prepare import Source, prepare
from dentspec.data.table import check_values
from dentspec.errors import DentspecError, Mistakes, Span, suggest
from dentspec.features.autologistic import graphs
from dentspec.features.registry import FAMILIES, FINISHERS, TERMS, UNAVAILABLE, family_of
from dentspec.features.terms import groups
from dentspec.features.terms.coding import bind_fixed, coded
from dentspec.limits import MAX_CELLS, MAX_CHAIN_OF_LINES
from dentspec.model.formula import Formula, Summand, summands
from dentspec.model.model import BoundModel
from dentspec.model.predictor import Predictor
from dentspec.model.prior_book import PriorBook
from dentspec.model.scope import Line, Scope, Table
from dentspec.model.terms import Term
from dentspec.model.variable import Variable
from dentspec.options import Options
from dentspec.syntax.spec import Impute, Relation, Spec


def prepare_and_bind(spec: Spec, source: Source | None = None) -> BoundModel:
    """Both stages, with the mistakes of both reported together."""
    mistakes = Mistakes()
    with mistakes:
        sampling_defaults(spec)
    return bind(spec, prepare(spec, source, mistakes), mistakes)


def bind(spec: Spec, data: Dataset, mistakes: Mistakes | None = None) -> BoundModel:
    """`mistakes` holds any that were met in preparing `data`, to be reported with the model's own."""
    written, mistakes = spec.all(Relation), Mistakes() if mistakes is None else mistakes
    if not written:
        hint = "add a line such as `y ~ bernoulli(age + (1 | child))`"
        mistakes.add(DentspecError(f"{spec.name} has no model", hint=hint))
        mistakes.raise_any()
    levels = units.named_levels(spec, data, mistakes)
    relations = written + imputation.default_lines(spec, data, levels, mistakes)
    binder = Binder(spec, data, PriorBook(spec, data, mistakes))
    binder.relations = {name.name: relation for relation in relations for name in relation.names}
    binder.named_levels = list(levels.values())
    # Without the line that a failed `impute` stands for, its covariate's blanks would be blamed as well.
    mistakes.rows_in_doubt |= len(relations) < len(written) + sum(len(line.names) for line in spec.all(Impute))
    _bind_lines(binder, relations, mistakes)
    can_judge = partial(survey.can_judge, binder, binder.relations.keys(), mistakes)
    binder.priors.close(mistakes, can_judge)
    for hyperparameter in binder.priors.hyperparameters.values():
        binder.parameters.append(hyperparameter)
        binder.summarise(hyperparameter)
    order = {name: position for position, name in enumerate(binder.relations)}

    def place(owner: str) -> int:
        return order.get(owner, order.get(owner.partition("[")[0], len(order)))

    binder.parameters.sort(key=lambda parameter: place(parameter.owner))
    binder.quantities.sort(key=lambda quantity: place(quantity.owner))
    if not binder.quantities and not mistakes:
        raise DentspecError("this model has no parameter to estimate", written[0].family.span)
    reports.bind(binder, mistakes, can_judge)
    mistakes.raise_any()
    return BoundModel(
        spec,
        data,
        relations,
        binder.levels(),
        list(binder.variables.values()),
        binder.parameters,
        binder.quantities,
        [*data.notes, *binder.notes],
        [*binder.cautions, *lints.lint(binder)],
        list(graphs.built(binder).values()),
    )


def _bind_lines(binder: "Binder", relations: list[Relation], mistakes: Mistakes) -> None:
    for relation in relations:
        for name in relation.names:
            try:
                binder.variable(name)
            except DentspecError as error:
                mistakes.add(error)
                survey.check_covariates(binder, relation, error, mistakes)
    # The rest judges the model as a whole, which would be misjudged with a part missing.
    if mistakes:
        return
    for variable in binder.variables.values():
        with mistakes:
            units.check(binder, variable)
    for finish in () if mistakes else FINISHERS:
        with mistakes:
            finish(binder)
    for check in () if mistakes else binder.final_checks:
        with mistakes:
            check()


@dataclass(eq=False)
class Binder(Scope):
    relations: dict[str, Relation] = field(default_factory=dict)
    named_levels: list[Level] = field(default_factory=list)
    _binding: list[str] = field(default_factory=list)
    _failures: dict[str, DentspecError] = field(default_factory=dict)
    _columns: int = 0  # that the formulas' terms hold

    def relation(self, name: str) -> Relation | None:
        return self.relations.get(name)

    def levels(self) -> list[Level]:
        return self.named_levels

    def variable(self, name: syntax.Name) -> Variable | None:
        relation = self.relation(name.name)
        self._require_one_spelling(name)
        if relation is None or name.name in self.variables:
            return self.variables.get(name.name)
        if name.name in self._binding:
            circle = " on ".join(f"`{n}`" for n in (*self._binding[self._binding.index(name.name) :], name.name))
            raise DentspecError(
                f"a variable cannot depend on itself: here, {circle}", name.span, f"take `{name}` out of this formula"
            )
        if name.name in self._failures:
            raise self._failures[name.name]
        if len(self._binding) >= MAX_CHAIN_OF_LINES:
            raise DentspecError(f"over {MAX_CHAIN_OF_LINES} variables each depend on the next, the limit", name.span)
        self._binding.append(name.name)
        try:
            self.variables[name.name] = self._bind(
                next(own for own in relation.names if own.name == name.name), relation
            )
        except DentspecError as error:
            self._failures[name.name] = error
            raise
        finally:
            self._binding.pop()
        return self.variables[name.name]

    def _require_one_spelling(self, name: syntax.Name) -> None:
        """A header matches in any case, so two spellings of one column would pass for two variables."""
        for other in self.relations:
            if other != name.name and other.casefold() == name.name.casefold():
                both = {other, name.name}
                if all(map(self.data.has, both)) and not both <= set(self.data.names()):
                    raise DentspecError(f"`{name}` and `{other}` are one column", name.span, "use one spelling")

    def _bind(self, name: syntax.Name, relation: Relation) -> Variable:
        call = relation.family
        for word, span in ((call.function, call.span), *((option.name, option.span) for option in call.options)):
            _refuse_unavailable(word, span)
        if call.function not in FAMILIES:
            hint = suggest(call.function, FAMILIES, "the families are")
            raise DentspecError(f"`{call.function}` is not a family", call.span, hint)
        if weights := [option for option in call.options if option.name in ("weights", "weight")]:
            message = "survey weights are not supported: a weighted likelihood gives intervals that are not valid"
            raise DentspecError(message, weights[0].span, "put the design variables in the formula instead")
        family = family_of(call)
        if len(call.arguments) != 1:
            hint = (
                f"join its terms with `+`, as in `{call.function}(age + girl)`; with none, write `{call.function}(1)`"
            )
            raise DentspecError(
                f"`{call.function}` takes one formula, and then options such as `per = child`", call.span, hint
            )
        options = Options(call.options, (*family.OPTIONS, "per"), call.function)
        if relation.latent and name.name in self.data.names():
            hint = "remove `latent` to use that column, or give the latent variable another name"
            raise DentspecError(
                f"`{name}` is declared latent, but the data have a column of that name", name.span, hint
            )
        if not relation.latent and "between" not in options and not self.data.has(name.name):
            hint = suggest(name.name, self.data.names()) or f"if it is never observed, write `latent {name} ~ ...`"
            raise DentspecError(f"{self.data.name} has no column `{name}`", name.span, hint)
        per = options.get("per")
        level = self.data.row_level() if per is None or str(per) == "row" else self.data.level(per)
        return family(self, Line(name, relation, options, level)).variable

    def fill(
        self, predictor: Predictor, formula: syntax.Expr, line: Line, variable: Variable, table: Table | None = None
    ) -> Predictor:
        context, written = (
            Formula(self, line, table or self.data, predictor, variable, formula, {*TERMS, *UNAVAILABLE}),
            summands(formula),
        )
        self._columns += sum(_columns_held(context, summand) for summand in written)
        check_values(context.table.size, self._columns, "terms", formula.span)
        special = {
            summand: str(summand.parts[0]).startswith("offset(") for summand in written if context.is_special(summand)
        }
        # Offsets come first, because every default prior allows for them.
        offsets = [term for summand in special if special[summand] for term in _bind_special(context, summand)]
        predictor.terms += [*bind_fixed(context, [summand for summand in written if summand not in special]), *offsets]
        predictor.terms += [
            term for summand in special if not special[summand] for term in _bind_special(context, summand)
        ]
        if varying := [term for term in predictor.terms if not line.constant(term.inputs())]:
            message = f"`{line.name}` has `per = {line.level.name}`, but `{varying[0].name}` varies within one"
            raise DentspecError(message, varying[0].span, "use terms that are constant there")
        shares_rows = table is None or table is self.data
        predictor.levels = self.levels() if shares_rows else [group.level for group in predictor.groups]
        return predictor


def _columns_held(formula: Formula, summand: Summand) -> int:
    """A group term has an effect, and a column, for each category of its slopes."""
    source = summand.parts[0] if summand.parts else None
    if not (isinstance(source, syntax.Binary) and formula.is_special(summand)):
        return 1
    slopes = coded(formula, summands(source.left)).values()
    count = sum(prod(len(part.factor.labels) for part in slope.factors) for slope in slopes)
    if count > MAX_CELLS:
        raise DentspecError(f"this term has {count:,} effects for each unit; the limit is {MAX_CELLS:,}", source.span)
    return count


def _bind_special(formula: Formula, summand: Summand) -> Sequence[Term]:
    source = summand.parts[0]
    if isinstance(source, syntax.Call):
        _refuse_unavailable(source.function, source.span)
        return TERMS[source.function](formula, source, summand.alias)
    assert isinstance(source, syntax.Binary)
    return groups.bind(formula, source, summand.alias)


def _refuse_unavailable(word: str, span: Span) -> None:
    if word in UNAVAILABLE:
        raise DentspecError(f"`{word}` is not available in this version of dentspec", span)
