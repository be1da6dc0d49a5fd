"""Simulation-based calibration of a small version of each of the five models, and of a sampler that is wrong."""

import pickle
from contextlib import contextmanager, nullcontext
from functools import cache
from itertools import product
from time import process_time
from unittest.mock import patch

import common
import numpy as np
import pandas as pd

import dentspec
from dentspec.engines import jags
from dentspec.features.families.weibull import Weibull
from dentspec.studies.processes import Done, Processes
from dentspec.studies.replicate import Replicates

LENGTHS = {"chains": 2, "ess": 200}


def crossed(**columns):
    return pd.DataFrame(product(*columns.values()), columns=list(columns))


def arrest():
    design = crossed(child=range(12), lesion=range(3)).assign(
        treated=lambda t: t.child % 2, school=lambda t: t.child // 3
    )
    spec = """
        levels school > child
        latent time ~ weibull(treated + (1 | school) + (1 | child), between = (left, right))
        prior time.coefficients ~ normal(0, 0.5)
        prior time.sd ~ half_normal(0.5)
        prior time.shape ~ lognormal(0.2, 0.25)
    """
    return spec, design, {"visits": (0.3, 0.6, 1, 1.5)}


def exposure():
    design = crossed(state=range(4), woman=range(12)).assign(urban=lambda t: t.woman % 2)
    spec = """
        children ~ poisson(exposed + (1 | state))
        latent exposed ~ bernoulli(urban)
        report1 ~ misclassified(exposed)
        report2 ~ misclassified(exposed)
        prior *.coefficients ~ normal(0, 0.5)
        prior children.Intercept ~ normal(0.5, 0.3)
        prior *.sd ~ half_normal(0.3)
        prior *.sensitivity ~ beta(6, 4)    # often near chance, so that the restriction matters
        prior *.specificity ~ beta(6, 3)
    """
    return spec, design, {}


def enamel():
    """The slabs keep their default priors, which would follow the redrawn `bmi` if they were not frozen."""
    rng = np.random.default_rng(1)
    design = pd.DataFrame(
        {"child": range(24), "age": rng.normal(size=24).round(1), "bmi": rng.normal(size=24).round(1)}
    )
    design.loc[:3, "bmi"] = np.nan
    spec = """
        cervical, incisal ~ bernoulli(select(age + bmi) + (1 | child))
        bmi ~ normal(1)
        prior cervical.Intercept ~ normal(0, 1)
        prior incisal.Intercept ~ normal(0, 1)
        prior bmi.Intercept ~ normal(0, 0.5)
        prior bmi.sigma ~ lognormal(0, 0.3)
        prior *.sd ~ half_normal(1)
    """
    return spec, design, {}


def examiners():
    spec = """
        levels site
        factor examiner, reference = "S"
        latent depth ~ lognormal(1, per = site)
        probed ~ lognormal(0 + offset(log(depth)) + dp(site, by = examiner, zero = "S", concentration = 0.5, atoms = 4)
                           as bias, sigma = examiner, floor = 1, top = 15)
        prior depth.Intercept ~ normal(1.2, 0.2)
        prior *.sigma ~ lognormal(-1.1, 0.2)
        prior probed.atoms ~ normal(0, 0.3)
    """
    return spec, crossed(site=range(12), examiner="SB"), {}


def caries():
    design = crossed(child=range(8), tooth=(54, 55), surface="BLMDO")
    spec = """
        levels child > tooth > surface
        teeth tooth numbered fdi
        neighbors same_tooth = surfaces(tooth, surface, within = child)
        neighbors contact = contacts(tooth, surface, within = child)
        latent ce ~ bernoulli(1 + (1 | child) + neighbors(same_tooth) + neighbors(contact))
        scored ~ misclassified(ce, per = row)
        prior ce.Intercept ~ normal(-1, 0.5)
        prior ce.sd ~ half_normal(0.5)
        prior ce.neighbors ~ normal(0.4, 0.3)
        prior scored.sensitivity ~ beta(16, 4)
        prior scored.specificity ~ beta(38, 2)
    """
    return spec, design, {"chains": 1}  # each NUTS chain takes 1,000 trial sweeps, however few are needed


@contextmanager
def counting_twice():
    """Samplers that count every lesion twice. They run in this process, since no patch reaches another."""
    jags.load()
    replicates, right = cache(lambda job: Replicates(pickle.loads(job))), Weibull.log_between

    def run(_, job, *key):
        began = process_time()
        return Done(replicates(job)(*key), process_time() - began)

    with patch.object(Processes, "run", run), patch.object(Weibull, "log_between", lambda *given: 2 * right(*given)):
        yield


MODELS = {model.__name__: model for model in (arrest, exposure, enamel, examiners, caries)} | {"wrong": arrest}


def calibrate(name, options):
    spec, design, settings = MODELS[name]()
    settings |= {"workers": 1, "scheduler": None} if name == "wrong" else {}
    with counting_twice() if name == "wrong" else nullcontext():
        found = common.study(
            f"calibration-{name}", options, dentspec.parse(spec), prior=True, data=design, **LENGTHS | settings
        )
    table = found.table
    worst = table.sort_values("rank_p").iloc[0]
    return [
        "arrest, each lesion counted twice" if name == "wrong" else name,
        table["replicates"].max(),
        len(table),
        f"{table['coverage'].mean():.3f}",
        f"{worst['rank_p_holm']:.2g}, `{worst['parameter']}`",
        common.troubles(table),
        {True: "passes", False: "**fails**", None: "too few"}[found.calibrated],
    ]


if __name__ == "__main__":
    parser = common.parser(__doc__, 200)
    parser.add_argument("--only", nargs="+", choices=list(MODELS), default=list(MODELS))
    options = parser.parse_args()
    rows = [calibrate(name, options) for name in MODELS if name in options.only]
    header = ["Model", "Fits", "Parameters", "Mean coverage", "Least p, after Holm", "Unconverged / failed", "At 1%"]
    common.table(header, rows)
