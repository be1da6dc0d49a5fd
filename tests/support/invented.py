"""Whole fits with made-up draws, for tests of how a fit is shown."""

from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr
from support import models

from dentspec.bind.describe import describe
from dentspec.engines.settings import Settings
from dentspec.fit import Fit
from dentspec.results.summary import COLUMNS


def invented(text, frame=None, **fields):
    """The fit, and each parameter's draws: skewed, and between 0 and 1."""
    model, rng = models.bound(text, frame), np.random.default_rng(0)
    draws = {quantity.name: rng.beta(2, rng.uniform(1, 6), (2, 100)) for quantity in model.quantities}
    posterior = {name: (("chain", "draw"), values) for name, values in draws.items()}
    rows = [[x.mean(), x.std(ddof=1), *np.quantile(x, [0.025, 0.5, 0.975]), 0.01, 500, 450, 1] for x in draws.values()]
    fit = Fit(
        pd.DataFrame(rows, pd.Index(list(draws), name="parameter"), COLUMNS, float),
        xr.DataTree.from_dict({"posterior": xr.Dataset(posterior)}),
        units={},
        tables={},
        converged=True,
        verdict="Converged.\n2 chains of 100 draws; engine jags, seed 1.",
        cautions=[],
        engine="jags",
        settings=Settings(),
        versions={"dentspec": "0"},
        spec_text=text,
        spec_folder=".",
        data_source="",
        code="",
        description=describe(model),
        prior_only=False,
        _archive=model.data.archive(),
        _joint=None,
    )
    return replace(fit, **fields), {name: values.ravel() for name, values in draws.items()}
