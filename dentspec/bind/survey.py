"""After a `~` line has failed: its other mistakes, and which priors and reports can still be judged."""

from collections.abc import Collection

from dentspec import expr as syntax
from dentspec.bind.imputation import covariates
from dentspec.errors import DentspecError, Mistakes
from dentspec.features.registry import TERMS
from dentspec.model.covariates import known_covariate, reached
from dentspec.model.formula import bare, refuse_misspelt_term
from dentspec.model.scope import Scope
from dentspec.syntax.spec import Relation


def check_covariates(scope: Scope, relation: Relation, failure: DentspecError, mistakes: Mistakes) -> None:
    """Binding stops at a line's first mistake, so each recorded covariate is now tried alone."""
    blamed = {error.span for error in failure.errors}
    with mistakes:
        for formula in relation.family.arguments[:1]:
            slopes = [part.left for part in formula.walk() if isinstance(part, syntax.Binary) and "|" in part.operator]
            for part in (bare(part) for terms in (formula, *slopes) for part in covariates(terms)):
                modelled = any(scope.relation(name.name) for name in reached(scope, part))
                if not modelled and part.span not in blamed and str(part) != scope.data.tooth_column:
                    with mistakes:
                        refuse_misspelt_term(part, TERMS)
                        known_covariate(scope, scope.data, part)


def can_judge(scope: Scope, modelled: Collection[str], mistakes: Mistakes, source: syntax.Expr) -> bool:
    """Whether all the parameters that `source` could mean have been made."""
    return not mistakes.rows_in_doubt and (len(scope.variables) == len(modelled) or _is_about(source, scope.variables))


def _is_about(source: syntax.Expr, variables: Collection[str]) -> bool:
    """Whether every parameter that `source` names is one of these variables'."""
    match source:
        case syntax.Member() | syntax.Labelled() | syntax.Name() | syntax.Binary(operator=":"):
            return str(source).startswith(tuple(name + mark for name in variables for mark in ".["))
        case syntax.Call(function="cor"):
            return False
    return all(_is_about(part, variables) for part in source.children())
