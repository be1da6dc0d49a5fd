"""Each parameter's prior against its posterior."""

import numpy as np
from arviz_stats.base import array_stats
from matplotlib.axes import Axes

from dentspec.criticism.priors import Density, densities
from dentspec.figures.elements import Element, Names, chosen, elements, some, usual
from dentspec.figures.style import BLUE, PALE, RED, Picture, grid, short, ticks
from dentspec.results.record import Record

_USUAL, _MOST = 9, 48


def with_priors(fit: Record) -> list[Element]:
    """A term's own prior probability of inclusion learns from just one indicator, so it is shown only if named."""
    known = densities(fit.model) if fit.replayable else {}
    return [element for element in usual(fit) if element.name in known and ".inclusion(" not in element.base]


def prior(fit: Record, parameters: Names = None) -> Picture:
    known = densities(fit.model)
    if parameters:
        every = shown = chosen([e for e in elements(fit) if e.name in known and np.ptp(e.draws)], parameters, _MOST)
    else:
        every = with_priors(fit)
        kept = sorted(every, key=lambda element: -_influence(element, known[element.name]))[:_USUAL]
        shown = [element for element in every if element in kept]
    figure, panels = grid(len(shown), 3, 1.35)
    for axes, element in zip(panels, shown, strict=True):
        _draw(axes, element, known[element.name])
    drawn = "Draws, without the data" if fit.prior_only else "Posterior"
    figure.legend([panels[0].collections[0], panels[0].lines[0]], [drawn, "Prior"], loc="outside lower center", ncols=2)
    caption = (
        "Both densities are of the parameter as reported, on one scale, and the prior is cut off at the panel's edges."
    )
    if not fit.prior_only:
        caption += " Where it is low and level, the data decided. Where the two are alike, the prior did."
    if len(shown) < len(every):
        caption += " These are the parameters whose priors are highest under the posterior."
    return figure, caption + some(len(shown), len(every), "parameters", "parameters")


def _influence(element: Element, density: Density) -> float:
    """About the prior's mass within the posterior's bulk."""
    low, middle, high = np.quantile(element.draws, [0.1, 0.5, 0.9])
    return float(np.exp(density.log(np.array(middle))) * (high - low))


def _draw(axes: Axes, element: Element, density: Density) -> None:
    draws = element.draws.ravel().astype(float)
    low, high = np.quantile(draws, [0.002, 0.998])
    places, heights, _ = array_stats.kde(
        draws[(draws >= low - (high - low)) & (draws <= high + (high - low))], grid_len=128
    )
    axes.fill_between(places, heights, facecolor=PALE, edgecolor=BLUE, linewidth=0.8)
    ends = max(low - (high - low) / 2, density.support[0]), min(high + (high - low) / 2, density.support[1])
    along = np.linspace(*ends, 202)[1:-1]
    own = np.exp(density.log(along))
    axes.plot(along, own, color=RED, linestyle="dashed", zorder=3)
    top = 1.08 * min(max(heights.max(), own.max()), 2 * heights.max())
    axes.set(xlim=ends, ylim=(-0.03 * top, top), yticks=[])
    stated = density.prior
    arguments = ", ".join(f"{value:.4g}" for value in stated.constants or ())
    written = (
        {2: "variance ", -2: "precision "}.get(stated.power, "")
        + f"~ {stated.name}"
        + f"({arguments})" * bool(arguments)
    )
    axes.set_title(f"{short(element.name, 36)}\n{short(written, 36)}", fontsize=7.5)
    axes.xaxis.set_major_locator(ticks(4))
    axes.spines["left"].set_visible(False)
