"""Traces, and each chain's ranks among all the draws."""

from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from scipy import stats

from dentspec.arrays import Floats
from dentspec.engines.units import spread
from dentspec.figures.elements import Names, chosen, elements, some, usual
from dentspec.figures.style import COLOURS, GREY, Picture, sheet, short, ticks
from dentspec.results.record import Record

_USUAL, _MOST = 4, 40  # parameters
_POINTS, _BINS = 400, 20


def trace(fit: Record, parameters: Names = None) -> Picture:
    summary = fit.summary()
    every = chosen(elements(fit), parameters, _MOST) if parameters else usual(fit)
    worst = summary["ess_bulk"].rank().combine(summary["r_hat"].rank(ascending=False), min).fillna(np.inf)
    shown = every if parameters else sorted(every, key=lambda element: worst[element.name])[:_USUAL]
    figure = sheet(1.15 * len(shown) + 0.35)
    panels = figure.subplots(len(shown), 2, squeeze=False, width_ratios=[2, 1], sharex="col")
    for (left, right), element in zip(panels, shown, strict=True):
        taken = spread(element.draws.shape[1], _POINTS)
        for chain, colour in zip(element.draws, cycle(COLOURS)):
            left.plot(taken + 1, chain[taken], color=colour, linewidth=0.45, alpha=0.75)
        left.set_title(short(element.name, 60))
        left.margins(x=0)
        left.yaxis.set_major_locator(ticks(3))
        _ranks(right, element.draws)
        r_hat, ess = summary.loc[[element.name], ["r_hat", "ess_bulk"]].to_numpy()[0]
        right.set_title(f"R-hat {r_hat:.2f}, ESS {ess:,.0f}" if np.isfinite(r_hat + ess) else "", fontsize=8)
    panels[-1, 0].set_xlabel("Draw")
    panels[-1, 1].set(xlabel="Rank among all draws", xticks=[0, 1], xticklabels=["lowest", "highest"])
    caption = (
        "Each colour is a chain. Traces (left) should overlap, without drift. Histograms of each chain's ranks (right) "
        "should be level with their dashed lines."
    )
    if fit.replayable and fit.model.has_cut:
        caption += " A cut pools one fit for each draw of the error rates, so here all the chains step together."
    if len(shown) < len(every):
        caption += " These parameters have the highest R-hat or the lowest effective sample size (ESS)."
    return figure, caption + some(len(shown), len(every), "parameters", "parameters")


def _ranks(axes: Axes, draws: Floats) -> None:
    """Ties are broken at random, so that an indicator's ranks can be level too."""
    order = np.random.default_rng(0).permutation(draws.size)
    ranks = np.empty(draws.size)
    ranks[order] = stats.rankdata(draws.ravel()[order], "ordinal", nan_policy="omit") - 0.5
    edges = np.linspace(0, 1, _BINS + 1)
    counts = np.array([np.histogram(chain, edges)[0] for chain in ranks.reshape(draws.shape) / draws.size])
    unit = 1.1 * max(int(counts.max()), 1)
    for place, (chain, colour) in enumerate(zip(counts, cycle(COLOURS))):
        axes.stairs(chain / unit - place, edges, baseline=-place, fill=True, color=colour, alpha=0.75)
    level = draws.shape[1] / _BINS / unit - np.arange(len(draws))
    axes.hlines(level, 0, 1, color=GREY, linewidth=0.6, linestyle="dashed")
    axes.set(yticks=[], xlim=(0, 1))
    axes.spines["left"].set_visible(False)
