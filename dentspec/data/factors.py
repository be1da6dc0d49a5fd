"""Values as categories, and the order that a `factor` line gives them."""

from dataclasses import replace

import numpy as np

from dentspec.data import infer
from dentspec.data.columns import Factor
from dentspec.data.labels import fold, from_numbers, is_number, matches, quoted, recoded, spell, tidy
from dentspec.data.origin import Origin
from dentspec.data.values import Value
from dentspec.errors import DentspecError, listing, suggest
from dentspec.expr import Expr
from dentspec.options import Options, items, literal
from dentspec.syntax.spec import Categories


def as_factor(value: Value, expr: Expr) -> Value:
    """Any value as categories. Words among recorded numbers are then no fault."""
    column = value.column
    if isinstance(column, Factor):
        return replace(value, faults={}) if value.cells else value
    if value.dated and value.cells:
        factor = infer.identifiers(value.cells, expr)
        order = [factor.labels[code] for code in factor.codes[np.argsort(column.values)].tolist() if code >= 0]
        return Value(factor if value.faults else recoded(factor.codes, factor.labels, order))
    if value.dated:
        days = from_numbers(np.floor(column.values))
        return Value(
            Factor(days.codes, tuple(str(np.datetime64(int(float(label)), "D")) for label in days.labels)), value.faults
        )
    if value.cells:
        numbers = None if value.faults else column.values
        factor = infer.categories(value.cells, expr)
        if all(fold(label) in infer.TRUTHS for label in factor.labels):
            factor = recoded(factor.codes, _first_spellings(factor.labels))
        return Value(factor, codes=numbers)
    if (np.isfinite(column.values) & (np.abs(column.values) >= 2**53)).any():
        hint = "use the recorded column itself, or `a:b` to combine two"
        raise DentspecError(f"`{expr}` is calculated, and too long to tell identifiers apart", expr.span, hint)
    return Value(from_numbers(column.values), value.faults)


def _first_spellings(labels: tuple[str, ...]) -> list[str]:
    first: dict[str, str] = {}
    return [first.setdefault(fold(label), label) for label in labels]


def declared(value: Value, statement: Categories, partial: bool) -> Value:
    """`partial` is for a side table, which need not have every label."""
    name, options = statement.name, _options(statement)
    # Naming the reference is no answer to whether `SDF` and `sdf` are one label.
    undecided = isinstance(value.column, Factor) and "reference" in options and "levels" not in options
    value = replace(value if undecided else as_factor(value, name), cells=None)
    factor = value.column
    assert isinstance(factor, Factor)
    if order := _listed(options):
        places = [matches(label, order) or _by_code(value, k, order) for k, label in enumerate(factor.labels)]
        # Unlisted labels stay, for `keep` to drop.
        labels = [order[found[0]] if len(found) == 1 else own for found, own in zip(places, factor.labels, strict=True)]
        factor = recoded(factor.codes, labels, [*order, *labels])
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


def _listed(options: Options) -> list[str]:
    order: dict[str, None] = {}
    for item in items(options["levels"]) if "levels" in options else ():
        if _label(item) in order:
            raise DentspecError(f"the level {item} is listed twice", item.span)
        order[_label(item)] = None
    return list(order)


def check_levels(statement: Categories, kept: Factor, origin: Origin, notes: list[str]) -> None:
    """`kept` and `origin` are of the kept rows."""
    order = _listed(_options(statement))
    if order and (unlisted := [k for k, label in enumerate(kept.labels) if not matches(label, order)]):
        message = f"`{statement.name}` holds {listing(quoted(kept.labels[k] for k in unlisted))}, not in its `levels`"
        hint = "add them there, or to a `missing` line"
        raise origin.error(message, np.isin(kept.codes, unlisted), statement.span, hint)
    if absent := [label for label in order if not matches(label, kept.labels)]:
        notes.append(f"`{statement.name}`: no kept row is {listing(quoted(absent))}")


def check_reference(statement: Categories, kept: Factor) -> None:
    reference = _options(statement).get("reference")
    if reference and not matches(_label(reference), kept.labels):
        message = f"no kept row of `{statement.name}` has the reference {reference}"
        raise DentspecError(message, reference.span, f"its labels are {listing(quoted(kept.labels), 12)}")


def no_label(name: Expr, label: Expr, factor: Factor) -> DentspecError:
    if not factor.labels:
        return DentspecError(f"`{name}` is blank in every row", label.span)
    hint = suggest(literal(label), factor.labels[:1000], "its labels are")
    return DentspecError(f"`{name}` has no label {label}", label.span, hint)


def _options(statement: Categories) -> Options:
    return Options(statement.options, ("reference", "levels"), "factor")


def _label(item: Expr) -> str:
    text = tidy(literal(item))
    return spell(float(text)) if is_number(text) and not text.isdigit() else text
