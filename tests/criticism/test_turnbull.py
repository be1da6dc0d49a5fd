import shutil
import subprocess

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import isotonic_regression

from dentspec.criticism.turnbull import turnbull


def above(found, times):
    return np.array([found.mass[found.high > time].sum() for time in times])


def test_right_censoring_gives_kaplan_and_meier():
    rng = np.random.default_rng(0)
    time, seen = rng.exponential(5, 300).round(1), rng.random(300) < 0.6  # with ties between events and censoring
    expected = stats.ecdf(stats.CensoredData.right_censored(time, ~seen)).sf
    found = turnbull(time, np.where(seen, time, np.inf))
    assert above(found, expected.quantiles) == pytest.approx(expected.probabilities, abs=1e-5)


def test_one_look_at_each_unit_gives_isotonic_regression():
    rng = np.random.default_rng(1)
    look = np.sort(rng.uniform(0, 10, 400))
    happened = rng.exponential(5, 400) <= look
    found = turnbull(np.where(happened, -np.inf, look), np.where(happened, look, np.inf))
    assert 1 - above(found, look) == pytest.approx(isotonic_regression(happened * 1.0).x, abs=1e-5)


def test_intervals_that_only_touch_share_no_mass():
    found = turnbull(np.array([0.0, 1, 1, 2]), np.array([1.0, 2, 2, np.inf]))
    assert (list(found.low), list(found.high)) == ([0, 1, 2], [1, 2, np.inf])
    assert found.mass == pytest.approx([0.25, 0.5, 0.25])


@pytest.mark.parametrize(("low", "high"), [([3.0], [3.0]), ([1.0, 2.0], [np.inf, np.inf])])
def test_one_interval_holds_everything(low, high):
    assert list(turnbull(np.array(low), np.array(high)).mass) == [1]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_overlapping_intervals_agree_with_r():
    rng = np.random.default_rng(2)
    time = rng.integers(3, 12, 200)
    low, high = time - rng.integers(1, 3, 200), time + rng.integers(0, 3, 200)
    script = (
        f"library(survival); f <- survfit(Surv(c{tuple(low.tolist())}, c{tuple(high.tolist())}, type='interval2') ~ 1);"
        "cat(summary(f, times = 2:10)$surv)"
    )
    printed = subprocess.run(["Rscript", "-"], input=script, capture_output=True, text=True, check=True).stdout
    found = above(turnbull(low * 1.0, high * 1.0), range(2, 11))
    assert found == pytest.approx([float(word) for word in printed.split()], abs=2e-3)  # R stops its iterations early
