"""Values as categories, and the order that a `factor` line gives them."""

from dataclasses import replace

import numpy as np

from dentspec.arrays import Ints
from dentspec.data import infer
from dentspec.data.columns import Factor
from dentspec.data.dates import iso
from dentspec.data.labels import fold, from_numbers, is_number, matches, quoted, recoded, spell, subset, tidy
from dentspec.data.origin import Origin
from dentspec.data.values import Value, fault, merged
from dentspec.errors import DentspecError, listing, suggest
from dentspec.expr import Expr
from dentspec.options import Options, items, literal
from dentspec.syntax.spec import Categories


def as_factor(value: Value, expr: Expr) -> Value:
    """Any value as categories. Words among recorded numbers are then no fault."""
    column = value.column
    if isinstance(column, Factor):
        return replace(value, faults={}) if value.cells else value
    if value.dated:
        days = from_numbers(np.floor(column.values))
        labels = [iso(float(label)) for label in days.labels]
        return Value(Factor(days.codes, tuple(labels)), value.faults)
    if value.cells:
        numbers = None if value.faults else column.values
        factor = infer.categories(value.cells, expr)
        if all(fold(label) in infer.TRUTHS for label in factor.labels):
            factor = recoded(factor.codes, _first_spellings(factor.labels))
        return Value(factor, codes=numbers)
    return Value(from_numbers(column.values), value.faults)


def _first_spellings(labels: tuple[str, ...]) -> list[str]:
    first: dict[str, str] = {}
    return [first.setdefault(fold(label), label) for label in labels]


def declared(value: Value, statement: Categories, origin: Origin, partial: bool) -> Value:
    """`partial` is for a side table, which need not have every label."""
    name, options = statement.name, _options(statement)
    value = replace(as_factor(value, name), cells=None)
    factor = value.column
    assert isinstance(factor, Factor)
    if "levels" in options:
        listed = items(options["levels"])
        order = [_label(item) for item in listed]
        for k, item in enumerate(listed):
            if order[k] in order[:k]:
                raise DentspecError(f"the level {item} is listed twice", item.span)
        places = [matches(label, order) or _by_code(value, k, order) for k, label in enumerate(factor.labels)]
        unlisted = factor

        def error(rows: Ints) -> DentspecError:
            others = listing(quoted(subset(unlisted, rows).labels))
            hint = "add them to `levels`, or to a `missing` line"
            return origin.error(f"`{name}` holds {others}, which `levels` does not list", rows, statement.span, hint)

        factor = recoded(factor.codes, [order[found[0]] if len(found) == 1 else None for found in places], order)
        value = replace(value, faults=merged(value.faults, fault(factor.blank & ~unlisted.blank, error)))
    if "reference" in options:
        reference = _label(options["reference"])
        found = matches(reference, factor.labels)
        if len(found) == 1:
            labels = [reference if k == found[0] else label for k, label in enumerate(factor.labels)]
            factor = recoded(factor.codes, labels, [reference, *labels])
        elif not partial:
            raise no_label(name, options["reference"], factor)
    return replace(value, column=factor)


def _by_code(value: Value, place: int, order: list[str]) -> list[int]:
    """Where `order` lists the number behind a label."""
    assert isinstance(value.column, Factor)
    if value.codes is None:
        return []
    return matches(spell(float(value.codes[np.argmax(value.column.codes == place)])), order)


def check_reference(statement: Categories, kept: Factor) -> None:
    reference = _options(statement).get("reference")
    if reference and not matches(_label(reference), kept.labels):
        message = f"no kept row of `{statement.name}` has the reference {reference}"
        raise DentspecError(message, reference.span, f"its labels are {listing(quoted(kept.labels), 12)}")


def no_label(name: Expr, label: Expr, factor: Factor) -> DentspecError:
    hint = suggest(literal(label), factor.labels[:1000], "its labels are")
    return DentspecError(f"`{name}` has no label {label}", label.span, hint)


def _options(statement: Categories) -> Options:
    return Options(statement.options, ("reference", "levels"), "factor")


def _label(item: Expr) -> str:
    text = tidy(literal(item))
    return spell(float(text)) if is_number(text) and not text.isdigit() else text
