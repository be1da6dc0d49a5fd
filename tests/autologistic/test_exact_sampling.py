"""What NUTS needs to sample a field with very many group effects."""

import jax
import numpy as np
import pytest
from scipy import stats
from support import mouths

import dentspec
from dentspec.engines.nuts_ridges import Survey
from dentspec.evaluate.unconstrained import Unconstrained
from dentspec.graph.eased import Eased
from dentspec.graph.expr import Ref, law
from dentspec.graph.nodes import Graph

pytestmark = pytest.mark.filterwarnings("ignore::dentspec.errors.DentspecWarning")


@pytest.mark.parametrize(
    ("prior", "reference"),
    [(law("exponential", 2), stats.expon(scale=0.5)), (law("uniform", 0, 9), stats.uniform(0, 9))],
)
@jax.enable_x64(True)
def test_an_eased_sd_keeps_its_distribution(prior, reference):
    space = Unconstrained(Graph("", (Eased(target=Ref("sd"), section="", law=prior, knee=0.15),), {}, {}))
    for sd in (1e-3, 0.2, 3.0):
        below, here, above = (space.vector({"sd": np.array(sd * factor)}) for factor in (1 - 1e-5, 1, 1 + 1e-5))
        slope = 2e-5 * sd / (above - below).item()
        assert float(space.log_density(here)) == pytest.approx(reference.logpdf(sd) + np.log(slope), abs=1e-6)


def test_a_survey_finds_how_the_mean_of_a_normal_follows_its_first_elements():
    rng = np.random.default_rng(0)
    slopes, sds = rng.normal(size=(4, 2)) @ rng.normal(size=(2, 50)), rng.uniform(0.5, 2, 50)

    def gradient(x):
        rest = (x[4:] - x[:4] @ slopes) / sds**2
        return np.concatenate([x[:4] - slopes @ rest, rest])

    survey = Survey(gradient, rng.normal(size=(4, 4)))
    for position in rng.normal(size=(3, 54)):
        survey.add(position, gradient(position))
    ridges = survey.ridges(0.9 * sds, rank=2)
    assert ridges.leading @ ridges.following == pytest.approx(slopes, abs=1e-6)


def test_the_default_engine_is_nuts_and_reports_every_site():
    frame = mouths.mouths(np.random.default_rng(0), children=8)
    known_rates = "prior w.sensitivity = 0.95\nprior w.specificity = 0.95\n"
    spec = mouths.CASES["corrected"].spec.replace(mouths.RATES, known_rates)
    fit = dentspec.parse(spec).fit(frame, chains=1, warmup=40, draws=20, random_seed=1)
    assert fit.engine == "nuts"
    chances = fit.units["row"].set_index("row")["t.probability"][(frame.index + 1).astype(str)].to_numpy()
    assert chances[frame.w == 1].mean() > chances[frame.w == 0].mean() + 0.3
