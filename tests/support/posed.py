"""A whole `Fit` whose draws a test supplies, so that checks and figures can be tested without sampling."""

import numpy as np
import pandas as pd
import xarray as xr
from support.models import bound

from dentspec.engines.joint import JointDraws
from dentspec.engines.settings import Settings
from dentspec.fit import Fit
from dentspec.replay.generator import Generator


def posed(text, frame=None, draws=None, count=8, tables=None, units=None, prior_only=False):
    """`draws` maps a parameter to its value or its `count` draws. Others get small values that are legal."""
    model, rng, values = bound(text, frame), np.random.default_rng(0), {}
    for quantity in model.quantities:
        low, high = quantity.support
        usual = 1.0 if quantity.indicator else rng.uniform(-0.05, 0.05, count) + (0.8 if low == 0 else 0.1)
        values[quantity.name] = np.clip(np.zeros(count) + (draws or {}).get(quantity.name, usual), low, high)
    generator = Generator(model)
    drawn = [generator.draw(generator.given_data({n: v[k] for n, v in values.items()}), rng) for k in range(count)]
    absent = {v.name for v in model.variables if not v.internal and (v.states or not v.needed)}
    unknowns = {name: np.array([each[name] for each in drawn]) for name in drawn[0] if name not in absent}
    summary = pd.DataFrame(values).quantile([0.025, 0.5, 0.975]).T.set_axis(["q2.5", "median", "q97.5"], axis=1)
    posterior = {}
    for number, base in enumerate(dict.fromkeys(quantity.base for quantity in model.quantities)):
        members = [quantity for quantity in model.quantities if quantity.base == base]
        array = np.stack([values[member.name].reshape(2, -1) for member in members], axis=-1)
        labels = {members[0].dimension or f"label{number}": [member.label for member in members]}
        array = xr.DataArray(array, labels, ("chain", "draw", *labels))
        posterior[base] = array.squeeze(*labels, drop=True) if members[0].label is None else array
    posterior = xr.Dataset({base: _own_dimension(array, posterior) for base, array in posterior.items()})
    return Fit(
        summary.assign(ess_bulk=float(count), r_hat=1.0).rename_axis("parameter"),
        xr.DataTree.from_dict({"posterior": posterior}),
        *(units or {}, tables or {}, True, "", [], "jags", Settings(), {}, text, ".", "DataFrame", "", ""),
        prior_only,
        model.data.archive(),
        JointDraws(2, values, unknowns),
    )


def _own_dimension(array, others):
    """Two parameters may have different levels of one factor."""
    if array.ndim == 2:
        return array
    name = array.dims[2]
    first = next(other for other in others.values() if name in other.dims)
    return array if first[name].equals(array[name]) else array.rename({name: f"{name}{id(array)}"})
