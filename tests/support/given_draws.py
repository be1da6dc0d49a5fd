"""Fits whose draws are supplied, so that criteria can be tested without sampling."""

import numpy as np
import pandas as pd
from support import models

from dentspec.engines.joint import JointDraws
from dentspec.engines.settings import Settings
from dentspec.fit import Fit
from dentspec.replay.generator import Generator


def fit_with(text, frame, parameters, units=None, **fields):
    """Parameters are numbers or arrays of draws. Per-unit unknowns that are not given are drawn from their priors."""
    model, rng = models.bound(text, frame), np.random.default_rng(0)
    count = max(100, *(np.size(values) for values in parameters.values()))
    parameters = {name: np.broadcast_to(values, count).astype(float) for name, values in parameters.items()}
    generator, draws = Generator(model), JointDraws(2, parameters, {})
    drawn = [generator.draw(generator.given_data(draws[k]), rng) for k in range(100)]
    prior = {name: np.array([drawn[k % 100][name] for k in range(count)]) for name in drawn[0]}
    blank = dict.fromkeys(("idata", "units", "tables", "verdict", "cautions", "versions", "code", "description"))
    usual = {"converged": True, "prior_only": False, "engine": "jags", "settings": Settings(), "data_source": ""}
    return Fit(
        _summary=pd.DataFrame(index=[quantity.name for quantity in model.quantities]),
        spec_text=text,
        spec_folder=".",
        _archive=model.data.archive(),
        _joint=JointDraws(2, parameters, prior | (units or {})),
        **blank | usual | fields,
    )
