"""Replacing each `select` by the chosen terms, and the priors of their slabs by priors of coefficients."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from dentspec import expr as syntax
from dentspec.model.formula import Summand, summands
from dentspec.model.prior_book import targets
from dentspec.syntax.editing import Editor, parameter_text
from dentspec.syntax.spec import Prior, Relation


@dataclass(frozen=True)
class _Effect:
    """One coefficient that was selected, called `variable[category].prefix term[label]`."""

    variable: str
    category: str  # in its brackets, like `label`
    prefix: str
    term: str
    label: str
    chosen: bool

    @property
    def name(self) -> str:
        return f"{self.variable}{self.category}.{self.prefix}{self.term}{self.label}"

    def target(self, label: str = "") -> str:
        return parameter_text(self.variable, self.category, self.prefix + self.term) + label

    def slab_targets(self) -> list[str]:
        slab = f"{self.prefix}selected({self.term})"
        members = [slab + self.label, slab, self.prefix + self.term, f"{self.prefix}selected"]
        return targets([self.variable + self.category, self.variable, "*"], members)


def choose_terms(editor: Editor, table: pd.DataFrame) -> set[str]:
    """Make the edits, given a row for each selected coefficient. Returns the names of those that leave the spec."""
    priors = {str(s.target): s for s in editor.statements if isinstance(s, Prior)}
    following, gone = defaultdict[Prior | Relation, dict[str, str]](dict), set[str]()
    obsolete = {prior for prior in priors.values() if _is_about_selection(prior, table)}
    for relation in (s for s in editor.statements if isinstance(s, Relation)):
        for call, option in selections(relation):
            terms = {term: list(_effects(table, relation, option, term)) for term in summands(call.arguments[0], False)}
            kept = [term for term in terms if _is_needed(term, terms)]
            editor.unwrap(call, [(term.source.span, _wording(editor, term)) for term in kept])
            for term, effect in ((key, effect) for key, effects in terms.items() for effect in effects):
                stated = next((priors[text] for text in effect.slab_targets() if text in priors), None)
                if term not in kept:
                    gone.add(effect.name)
                elif not effect.chosen:
                    following[relation][effect.target()] = "= 0"
                elif stated in obsolete:
                    label = effect.label if isinstance(stated.target, syntax.Labelled) else ""
                    following[stated][effect.target(label)] = f"{'~='[stated.fixed]} {editor.wording(stated.value)}"
    written = {target.replace("`", "") for lines in following.values() for target in lines}
    for prior in obsolete | {priors[text] for text in written & priors.keys()}:
        editor.remove(prior)
    for statement, lines in following.items():
        editor.add_after(statement, [f"prior {target} {rest}" for target, rest in lines.items()])
    return gone


def selections(relation: Relation) -> Iterator[tuple[syntax.Call, str]]:
    """Each `select`, and the name of the option that holds it, if one does."""
    family = relation.family
    for option, formula in [("", family.arguments[0]), *((option.name, option.value) for option in family.options)]:
        for part in formula.walk():
            if isinstance(part, syntax.Call) and part.function == "select":
                yield part, option


def _effects(table: pd.DataFrame, relation: Relation, option: str, term: Summand) -> Iterator[_Effect]:
    prefix = f"{option.partition('_')[0]}." if option else ""
    rows = table.loc[table["term"] == term.name, ["outcome", "parameter", "chosen"]]
    for name in relation.names:
        for outcome, parameter, chosen in rows.itertuples(index=False):
            if found := re.fullmatch(rf"{re.escape(name.name)}(\[.*\]|)\.{re.escape(prefix)}", f"{outcome}."):
                label = parameter.removeprefix(f"{outcome}.{term.name}")
                yield _Effect(name.name, found[1], prefix, term.name, label, chosen)


def _is_needed(term: Summand, terms: dict[Summand, list[_Effect]]) -> bool:
    """A chosen interaction with a factor has the same reference categories only beside its simpler terms."""
    return any(
        effect.chosen and (other == term or (term.key < other.key and effect.label))
        for other, effects in terms.items()
        for effect in effects
    )


def _is_about_selection(prior: Prior, table: pd.DataFrame) -> bool:
    found = re.search(r"\.(selected|inclusion)(?:\((.*)\)(\[.*\])?)?$", str(prior.target))
    return found is not None and (found[2] is None or found[2] in set(table["term"]))


def _wording(editor: Editor, term: Summand) -> str:
    if term.alias:
        return editor.wording(term.source)
    texts = [(editor.wording(part), isinstance(part, syntax.Name | syntax.Call)) for part in term.parts]
    return ":".join(text if simple or (len(texts) == 1 and "^" in text) else f"({text})" for text, simple in texts)
