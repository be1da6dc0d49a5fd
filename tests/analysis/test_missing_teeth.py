from itertools import product

import numpy as np
import pandas as pd
import pytest
from support.supposed import supposed

from dentspec.analysis.missing_teeth import analyse

MODEL = "teeth tooth numbered fdi\ndepth ~ normal(1 + (1 | child))\n"


@pytest.fixture
def chart():
    rng = np.random.default_rng(0)
    t = pd.DataFrame(product(range(40), (14, 15, 16, 24, 25, 26), "MD"), columns=["child", "tooth", "surface"])
    t["depth"] = t.child / 10 + rng.normal(size=len(t))
    lost = np.repeat(rng.random(len(t) // 2), 2) < t.child / 80
    return t.assign(lost=lost, school=t.child // 10, quadrant=t.tooth // 10)


@pytest.mark.parametrize("levels", ["", "levels school > child > tooth > surface", "levels child > quadrant > tooth"])
@pytest.mark.parametrize("blank", [False, True])
def test_lost_teeth_are_related_to_the_rest_of_the_mouth(chart, levels, blank):
    table = chart.assign(depth=chart.depth.mask(chart.lost)) if blank else chart[~chart.lost]
    findings = analyse(supposed(MODEL + levels, table))
    shares = chart.groupby("child").lost.mean()
    correlation = shares.corr(chart[~chart.lost].groupby("child").depth.mean())
    expected = ["depth", "child", 40, (shares > 0).sum(), pytest.approx(shares.mean()), pytest.approx(correlation)]
    assert findings.tables["missing_teeth"].iloc[0].tolist() == expected
    (caution,) = findings.cautions
    assert "among remaining teeth" in caution.message and f"{correlation:.2f}" in caution.message


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t,
        lambda t: t.assign(tooth=t.tooth + 40 * (t.lost & (t.tooth % 10 < 6))),
        lambda t: t.assign(tooth=t.tooth + 40 * (t.child < 20)).query("tooth not in (56, 66)"),
        lambda t: t.assign(depth=t.depth.mask(t.lost & (t.surface == "M"))),
        lambda t: t[t.quadrant == 1 + t.child % 2],
        lambda t: pd.concat([t, t.head(1).assign(tooth=18)]),
    ],
    ids=["whole", "primary in its place", "molars not erupted", "blank surfaces", "half mouths", "one third molar"],
)
def test_nothing_is_said_unless_teeth_are_missing(chart, change):
    findings = analyse(supposed(MODEL + "levels child > tooth", change(chart)))
    assert not findings.cautions and not findings.tables


def test_without_a_teeth_line_or_a_mouth_nothing_is_said(chart):
    for text in ("depth ~ normal(1 + (1 | child))", "teeth tooth numbered fdi\ndepth ~ normal(1)"):
        assert not analyse(supposed(text, chart[~chart.lost])).cautions
