"""A draft of a paper's methods paragraph. It says only what the fit records."""

import re
from collections.abc import Iterator

from dentspec.analysis.missing_teeth import among
from dentspec.analysis.ratios import coefficients, in_words
from dentspec.criticism.column import columns, is_imputed
from dentspec.engines.rule import MOST_INDICATOR_ERROR, MOST_R_HAT
from dentspec.features.autologistic.term import Neighbors
from dentspec.features.misclassified.reading import Misclassified
from dentspec.features.terms.dirichlet import Dirichlet
from dentspec.features.terms.fixed import Fixed
from dentspec.features.terms.offset import Offset
from dentspec.features.terms.selection import Selected
from dentspec.model.model import BoundModel
from dentspec.model.predictor import Predictor
from dentspec.model.terms import GroupTerm, Term
from dentspec.model.variable import Variable
from dentspec.report.phrases import correlations, lines, recording
from dentspec.results.record import Record
from dentspec.syntax.spec import Relation

_ENGINES = {"jags": ("JAGS, through pyjags", "pyjags"), "nuts": ("the No-U-Turn sampler of NumPyro", "numpyro")}
_OPTIONS = {"trials": "out of `{}` trials", "sigma": "a residual sd for each `{}`", "per": "one value for each `{}`"}
_MOST_PRIORS = 6


def paragraph(fit: Record) -> str:
    sentences = [*_data(fit.model), *_model(fit.model), *_priors(fit.model)] if fit.replayable else []
    return " ".join(filter(None, [*sentences, *_sampling(fit), *_reporting(fit)]))


def _named(names: list[str]) -> str:
    return in_words([f"`{name}`" for name in names])


def _data(model: BoundModel) -> Iterator[str]:
    levels = [f"{level.size:,} units of `{level.name}`" for level in reversed(model.levels)]
    units = f" on {in_words(levels)}" if levels else ""
    yield f"We fitted a Bayesian model to {model.data.size:,} rows of data{units}."


def _model(model: BoundModel) -> Iterator[str]:
    imputed: list[str] = []
    for relation, own in lines(model):
        if all(map(is_imputed, own)):
            imputed += [variable.name for variable in own]
        elif isinstance(own[0].family, Misclassified):
            yield from (_reading(v.family, relation) for v in own if isinstance(v.family, Misclassified))
        else:
            yield from (_regression(own, relation), recording(relation))
            if matrices := correlations(model, relation, own[0]):
                yield f"Group effects were correlated, with the matrix {_named(matrices)}."
    readings = [v.family.truth.name for v in model.variables if isinstance(v.family, Misclassified)]
    if len(set(readings)) < len(readings):
        yield "The readings were assumed independent given the true value."
    gaps = [c for c in columns(model) if not c.present.all() and not c.variable.dependants]
    if blanks := [f"`{c.name}` ({(~c.present).sum():,} of {len(c.present):,})" for c in gaps]:
        yield f"Blanks in {in_words(blanks)} were assumed missing at random."
    if imputed:
        yield f"Blanks in {_named(imputed)} were imputed within the model, assuming that they are missing at random."


def _regression(variables: list[Variable], relation: Relation) -> str:
    first, names = variables[0], _named([variable.name for variable in variables])
    subject = f"the unobserved {names}" if first.latent and not first.informed else names
    family, _, details = (
        first.family.describe().replace("bernoulli", "Bernoulli").replace("pois", "Pois").partition(", ")
    )
    options = [_OPTIONS[o.name].format(o.value) for o in relation.family.options if o.name in _OPTIONS]
    details = "; ".join(filter(None, [details, *options]))
    terms = "; ".join(_terms(first.family.predictors[0]))
    how = f"{'jointly ' * (len(variables) > 1)}as {family}{details and f' ({details})'}"
    return f"We modelled {subject} {how}{terms and f', with {terms}'}."


def _terms(predictor: Predictor) -> Iterator[str]:
    kinds: dict[str, list[str]] = {}
    for term in predictor.terms:
        if term.name != "Intercept":
            phrase, name = _kind(term)
            kinds.setdefault(phrase, []).append(name)
    return (f"{phrase} {_named(list(dict.fromkeys(names)))}" for phrase, names in kinds.items())


def _kind(term: Term) -> tuple[str, str]:
    """The words that go before its name, and that name."""
    if isinstance(term, Neighbors):
        return f"{'centred ' * (term.amount.centre != 0)}dependence on the neighbors in", term.amount.graph.name
    if isinstance(term, Selected):
        return "spike-and-slab selection among", term.name
    if isinstance(term, Fixed):
        return "coefficients for", term.name
    if isinstance(term, GroupTerm):
        unit, _, slope = term.name.partition(", ")
        return (f"normal group slopes by `{unit}` for", slope) if slope else ("normal group effects for", unit)
    if isinstance(term, Dirichlet):
        but = "".join(f" but {label}" for label in term.by.labels[term.processes :])
        each = f" for each `{term.by_name}`{but}" if term.by_name else ""
        return f"a Dirichlet process{each}, truncated at {term.size} atoms, for", term.name
    return ("an offset of", term.amount.name) if isinstance(term, Offset) else ("the term", term.name)


def _reading(family: Misclassified, relation: Relation) -> str:
    text = f"`{family.variable.name}` was treated as a misclassified reading of `{family.truth.name}`"
    rates = dict(zip(("sensitivity", "specificity"), family.rates, strict=True))
    fixed, unknown = ([name for name, rate in rates.items() if rate.constant == wanted] for wanted in (True, False))
    text += ", with " + " and ".join(f"{w} {in_words(n)}" for w, n in (("fixed", fixed), ("unknown", unknown)) if n)
    if not unknown:
        return f"{text}."
    options = [option for option in relation.family.options if option.name in ("by", "sensitivity", "specificity")]
    text += f" ({_named(list(map(str, options)))})" if options else ""
    if family.validation:
        source = f"{len(family.validation.rows):,} validation readings"
        text += f" estimated from {source} alone" if family.cut else f" estimated jointly with {source}"
    if any(rate.parameter.above for rate in family.rates):
        text += ", and their sum restricted to exceed 1"
    return f"{text}."


def _priors(model: BoundModel) -> Iterator[str]:
    stated: dict[str, list[str]] = {}
    for parameter in model.parameters:
        for _, name, prior in parameter.elements():
            if prior.span:
                text = f"a fixed value of {prior}" if prior.fixed else str(prior)
                stated.setdefault(text, []).append(name + (f"^{prior.power}" if prior.power != 1 else ""))
    if not stated:
        yield "All priors were dentspec's defaults, which are proper, weakly informative and scaled to the data."
        return
    parts = [
        f"{p} for {_named(n) if len(n) < 3 else f'{len(n)} parameters such as `{n[0]}`'}" for p, n in stated.items()
    ]
    yield f"We specified {in_words(parts) if len(parts) <= _MOST_PRIORS else 'the priors in the table'}."
    if not all(parameter.stated for parameter in model.parameters):
        yield "The other priors were dentspec's defaults, which are proper, weakly informative and scaled to the data."


def _sampling(fit: Record) -> Iterator[str]:
    sampler, package = _ENGINES[fit.engine]
    extent = re.sub(r"; engine \w+, seed", ", with seed", fit.verdict.splitlines()[-1])
    target = "the priors alone, ignoring the outcomes," if fit.prior_only else "the posterior"
    software = f"dentspec {fit.versions['dentspec']} and {sampler} {fit.versions.get(package, '')}"
    yield f"We sampled {target} with {software.strip()}: {extent}"
    if not fit.converged:
        yield "THE CHAINS DID NOT CONVERGE, so these results must not be reported."
        return
    if fit.replayable and fit.model.has_cut:
        # Its pooled ESS leaves out the error from having only a few draws of the rates.
        yield f"Within each of those fits, R-hat was at most {MOST_R_HAT} for every continuous parameter sampled."
        return
    text = (
        f"R-hat was at most {MOST_R_HAT}, and the bulk and tail effective sample sizes at least {fit.settings.ess:,},"
    )
    indicators = f"; indicators had Monte Carlo errors of at most {MOST_INDICATOR_ERROR}"
    yield f"{text} for every summarised continuous parameter{indicators * ('indicators' in fit.verdict)}."


def _reporting(fit: Record) -> Iterator[str]:
    yield "Intervals are equal-tailed 95% credible intervals."
    kinds = (
        {(c.outcome, c.conditional_on) for c in coefficients(fit.model).values() if c.measure} if fit.replayable else ()
    )
    if kinds:
        yield f"Ratios are {'prior' if fit.prior_only else 'posterior'} medians."
    for given in sorted({given for _, given in kinds if given}):
        yield f"Those for {_named(sorted(name for name, own in kinds if own == given))} are conditional on {given}."
    if among(fit.tables):
        yield f"All results are among {among(fit.tables)}."
