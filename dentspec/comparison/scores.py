"""The criteria of one fit."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Elpd:
    """The expected log predictive density of each unit's outcomes, had that unit been left out. Higher is better."""

    unit: str
    method: Literal["psis", "kfold"]
    pointwise: pd.DataFrame  # by unit: `elpd`, `p`, `pareto_k`, and the `fold` in which it was really left out
    good_k: float  # the largest Pareto k that the number of draws can bear
    error: float  # of the total, from integrating the unit's unknowns out, and from averaging in refits
    converged: bool  # the fit, and every refit

    @property
    def elpd(self) -> float:
        return float(self.pointwise["elpd"].sum())

    @property
    def se(self) -> float:
        return float((len(self.pointwise) * self.pointwise["elpd"].to_numpy().var()) ** 0.5)

    @property
    def p(self) -> float:
        """The effective number of parameters."""
        return float(self.pointwise["p"].sum())

    @property
    def bad_k(self) -> int:
        """How many units' values rest on importance weights that cannot be trusted."""
        return int((~(self.pointwise["pareto_k"] <= self.good_k) & self.pointwise["fold"].isna()).sum())

    def __repr__(self) -> str:
        how = f"{self.pointwise['fold'].nunique()}-fold" if self.method == "kfold" else "LOO"
        return (
            f"{how} by {self.unit}, {len(self.pointwise):,} units: elpd {self.elpd:.1f} (se {self.se:.1f}), "
            f"p {self.p:.1f}; numerical error about {self.error:.2g}; {self.bad_k} with a bad Pareto k"
        )


@dataclass(frozen=True)
class Dic:
    """Lower is better. `dic` and `p_dic` are NaN where the posterior mean is no value of the parameters."""

    unit: str
    mean_deviance: float
    dic: float
    p_dic: float
    dic3: float
    p_dic3: float
    error: float  # of a deviance, from integrating the unit's unknowns out


@dataclass(frozen=True)
class Holdout:
    """Posterior mean errors in predicting binary outcomes that were held out. Lower is better."""

    cv0: float  # the sum of the predicted probabilities where the outcome is 0
    cv1: float  # the sum of their complements where it is 1
    zeros: int
    ones: int
    converged: bool  # the refit
