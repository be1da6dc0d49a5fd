"""For every feature, JAGS, NIMBLE and the evaluator give one log density, up to a constant."""

import numpy as np
import pytest
from support.models import SPECS, points, program
from support.oracles import jags_log_density, nimble_log_densities

from dentspec.evaluate.density import log_density_function

FORMS = {"plain": ("jags", True), "planned": ("jags", False), "for nuts": ("nuts", False)}


def assert_agrees(found, graph, at):
    expected = np.array(list(map(log_density_function(graph), at)))
    assert np.isfinite(expected).all()
    assert np.ptp(expected) > 1e-3, "the points must differ"
    np.testing.assert_allclose(np.diff(found), np.diff(expected), rtol=1e-7, atol=1e-6)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("feature", SPECS)
def test_jags_agrees_with_the_evaluator(feature, form):
    lowered = program(SPECS[feature], *FORMS[form])
    at = points(lowered)
    assert_agrees(jags_log_density(lowered.graph, at), lowered.graph, at)


@pytest.fixture(scope="module")
def nimble():
    """One R process for all features, since starting NIMBLE is slow. Censored values are sampled in the plain form."""
    programs = {(feature, False): program(text, "nimble") for feature, text in SPECS.items()}
    programs |= {(feature, True): program(SPECS[feature], "nimble", True) for feature in SPECS if "censored" in feature}
    cases = [(lowered.graph, points(lowered)) for lowered in programs.values()]
    return dict(zip(programs, zip(nimble_log_densities(cases), cases, strict=True), strict=True))


@pytest.mark.parametrize("feature", SPECS)
def test_nimble_agrees_with_the_evaluator(feature, nimble):
    for (name, _), (found, (graph, at)) in nimble.items():
        if name == feature:
            assert_agrees(found, graph, at)
