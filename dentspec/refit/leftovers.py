"""Removing the imputation lines, priors, params and reports that concerned only the terms that have gone."""

import re
from collections.abc import Iterable, Iterator, Sequence

from dentspec import expr as syntax
from dentspec.refit.terms import selections
from dentspec.syntax import spec
from dentspec.syntax.editing import Editor


def remove_leftovers(editor: Editor, before: Sequence[spec.Statement], summary: Sequence[str], gone: set[str]) -> str:
    """`before` is the spec with `select`, `summary` names its parameters, and `gone` the effects that have left it."""
    statements, unused = _without_unused_lines(editor, before)
    dropped = _covariates(before) - _covariates(statements)
    imputed = {name.name for s in statements if isinstance(s, spec.Impute) for name in s.names}
    lost = gone | {name for name in summary if _is_lost(name, unused, imputed, dropped)}
    statements = _without_priors(editor, statements, lost, set(summary) - lost)
    lost |= _without_params(editor, statements)
    _comment_out_reports(editor, statements, lost, set(summary) - lost)
    return editor.text()


def _without_unused_lines(editor: Editor, before: Sequence[spec.Statement]) -> tuple[list[spec.Statement], set[str]]:
    """A line imputes if its variables were covariates elsewhere, and it selects nothing itself."""
    outcomes = {name.name for s in before if isinstance(s, spec.Relation) and any(selections(s)) for name in s.names}
    covariates, statements, unused = _covariates(before) - outcomes, list(editor.statements), set[str]()
    while True:
        idle = covariates - _covariates(statements)
        line = next((s for s in statements if isinstance(s, spec.Relation) and _names(s.names) <= idle), None)
        if line is None:
            break
        statements.remove(line)
        editor.remove(line)
        unused |= _names(line.names)
    for impute in (s for s in statements if isinstance(s, spec.Impute) and _names(s.names) & idle):
        unused |= _names(impute.names) & idle
        if left := [editor.wording(name) for name in impute.names if name.name not in idle]:
            editor.replace(impute, f"impute {', '.join(left)}")
        else:
            editor.remove(impute)
    return statements, unused


def _is_lost(name: str, unused: set[str], imputed: set[str], dropped: set[str]) -> bool:
    if re.search(r"\.(included|inclusion)\(", name):
        return True
    if any(re.match(rf"(cor\(.*\)\[)?{re.escape(variable)}[.,\[]", name) for variable in unused):
        return True
    # `impute` predicts a covariate from those beside it.
    pairs = ((re.escape(variable), re.escape(other)) for variable in imputed for other in dropped)
    return any(re.match(rf"{variable}(\[.*\])?\.(\w+\()?{other}($|[)\[])", name) for variable, other in pairs)


def _without_priors(
    editor: Editor, statements: list[spec.Statement], lost: set[str], left: set[str]
) -> list[spec.Statement]:
    idle = [s for s in statements if isinstance(s, spec.Prior) and _is_orphan(str(s.target), lost, left)]
    for prior in idle:
        editor.remove(prior)
    return [statement for statement in statements if statement not in idle]


def _without_params(editor: Editor, statements: Sequence[spec.Statement]) -> set[str]:
    params = {s.name.name: s for s in statements if isinstance(s, spec.Param)}
    values = [s.value for s in statements if isinstance(s, spec.Prior)]
    values += [option.value for s in statements if isinstance(s, spec.Relation) for option in _options(s.family)]
    idle = params.keys() - _read(values, {name: param.distribution for name, param in params.items()})
    for name in idle:
        editor.remove(params[name])
    return idle


def _comment_out_reports(editor: Editor, statements: Sequence[spec.Statement], lost: set[str], left: set[str]) -> None:
    reports = [s for s in statements if isinstance(s, spec.Report)]
    while report := next((r for r in reports if any(_is_orphan(n, lost, left) for n in _mentions(r.value))), None):
        reports.remove(report)
        editor.replace(report, "# " + editor.wording(report).replace("\n", "\n# "))
        own = {name for name in left if name.partition("[")[0] == report.name.name}
        lost, left = lost | own, left - own


def _is_orphan(target: str, lost: set[str], left: set[str]) -> bool:
    """Whether `target` covered some parameters, and only lost ones."""
    text = re.escape(re.sub(r"(\.s(d|igma).*)\^-?2$", r"\1", target))
    text = re.sub(r"^\\\*", ".*", text).replace(r"\.", r"(\[.*\])?\.", 1)
    pattern = re.compile(re.sub(r"coefficients$", ".*", text) + r"($|[(\[])")
    return any(map(pattern.match, lost)) and not any(map(pattern.match, left))


def _mentions(source: syntax.Expr) -> Iterator[str]:
    if isinstance(source, syntax.Name | syntax.Member | syntax.Labelled) or getattr(source, "operator", "") == ":":
        yield str(source)
    else:
        for part in source.children():
            yield from _mentions(part)


def _options(family: syntax.Call) -> Iterator[syntax.Option]:
    return (option for part in family.walk() if isinstance(part, syntax.Call) for option in part.options)


def _covariates(statements: Sequence[spec.Statement]) -> set[str]:
    lets = {s.name.name: s.value for s in statements if isinstance(s, spec.Let)}
    return _read([s.family for s in statements if isinstance(s, spec.Relation)], lets)


def _read(sources: Iterable[syntax.Expr], definitions: dict[str, syntax.Expr]) -> set[str]:
    """The names in `sources`, and in the definitions of those."""
    found, waiting = set[str](), list(sources)
    while waiting:
        new = _names(waiting.pop().names()) - found
        found |= new
        waiting += [definitions[name] for name in new & definitions.keys()]
    return found


def _names(names: Iterable[syntax.Name]) -> set[str]:
    return {name.name for name in names}
