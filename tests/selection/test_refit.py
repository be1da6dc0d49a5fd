"""The spec that `refit` writes. The effects here are so large, or so absent, that the choice is never in doubt."""

import numpy as np
import pandas as pd
import pytest

import dentspec
from dentspec.cli import main
from dentspec.errors import DentspecError
from dentspec.refit import refit

pytestmark = pytest.mark.filterwarnings("ignore::dentspec.DentspecWarning")


def saved(folder, text, **settings):
    """`a` depends on `x`, `f` and `Age (y)`; `b` on `x` and `w`; `c` on `x` within one level of `f`."""
    rng = np.random.default_rng(0)
    x, w, u, v, age = rng.normal(size=(5, 120))
    f, noise = np.resize(["p", "q", "r"], 120), rng.normal(0, 0.2, (3, 120))
    table = pd.DataFrame({"x": x, "w": w, "u": u, "v": v, "Age (y)": age, "f": f, "child": np.arange(120) // 2})
    table = table.assign(a=x + 2 * (f == "q") + age + noise[0], b=x - w + noise[1], c=2 * x * (f == "q") + noise[2])
    table["kind"] = np.where(3 * x + rng.logistic(size=120) > 0, "high", "base")
    for row, name in enumerate("wuv"):
        table.loc[row, name] = np.nan
    table.to_csv(folder / "table.csv", index=False)
    (folder / "full.dspec").write_text(text)
    dentspec.load(folder / "full.dspec").fit(chains=1, draws=200, random_seed=1, **settings).save(
        folder / "fit", report=False
    )
    return folder / "fit"


def body(text):
    return text.partition("\n# Only the terms")[0]


def test_a_joint_line_keeps_its_comments_and_loses_what_served_the_other_terms(tmp_path, capsys):
    folder = saved(
        tmp_path,
        """\
# Two outcomes.
data "table.csv"    # beside the spec
a, b ~ normal(
    select(x + u    # measured
           + v      # guessed
           + f + `Age (y)` + w)
    + (1 | child))  # by child
u ~ normal(v)
v ~ normal(1)
w ~ normal(1)    # a few blanks

param share ~ beta(1, 9)
param wide ~ uniform(1, 2)
prior *.inclusion = share
prior *.selected ~ normal(0, wide)
prior a.selected(f)[q] ~ normal(2, 1)
prior b.x ~ normal(1, 1)
prior *.f ~ normal(0, 1)
prior a.u ~ normal(0, 1)
prior u.sigma^2 ~ gamma(1, 1)
prior *.v ~ normal(0, 1)
prior *.sigma ~ half_normal(1)
report gap = a.x - b.x
report both = a.included(x) * b.included(x)
report twice = 2 * both
""",
    )
    out = tmp_path / "later" / "chosen.dspec"
    assert main(["refit", str(folder), "--out", str(out)]) == 0
    assert capsys.readouterr().out == out.read_text()
    assert (
        body(out.read_text())
        == """\
# Two outcomes.
data "../table.csv"    # beside the spec
a, b ~ normal(
    x  # measured
           + f + `Age (y)` + w
    + (1 | child))  # by child
prior b.f = 0
prior b.`Age (y)` = 0
prior a.w = 0
w ~ normal(1)    # a few blanks

param wide ~ uniform(1, 2)
prior a.x ~ normal(0, wide)
prior a.`Age (y)` ~ normal(0, wide)
prior b.w ~ normal(0, wide)
prior a.f[q] ~ normal(2, 1)
prior b.x ~ normal(1, 1)
prior *.f ~ normal(0, 1)
prior *.sigma ~ half_normal(1)
report gap = a.x - b.x
# report both = a.included(x) * b.included(x)
# report twice = 2 * both
"""
    )
    means = dentspec.load(out).fit(chains=1, draws=200, random_seed=1).summary()["mean"]
    assert means[["a.w", "b.f[q]", "b.w"]].tolist() == pytest.approx([0, 0, -1], abs=0.1)

    with pytest.raises(DentspecError, match="already holds"):
        refit(folder, out=out)
    assert "0.7" in refit(folder, 0.7, out, overwrite=True)


CASES = {
    "nothing chosen": ("c ~ normal(select(u))\nimpute u\nprior *.u ~ normal(0, 1)", "c ~ normal(1)"),
    "nothing chosen, first": ("b ~ normal(select(f) + x + w)\nimpute w", "b ~ normal(x + w)\nimpute w"),
    "nothing chosen, last": ("c ~ normal(0 + x:f + select(v))\nv ~ normal(1)", "c ~ normal(0 + x:f)"),
    "impute": (
        "let half = u / 2\nb ~ normal(select(x + w + half + f))\nimpute u, w\nprior w.f ~ normal(0, 1)",
        "let half = u / 2\nb ~ normal(x + w)\nimpute w",
    ),
    "an interaction keeps its coding": (
        "c ~ normal(select(x * f))",
        "c ~ normal(x + f + x:f)\nprior c.x = 0\nprior c.f = 0",
    ),
    "a renamed term": (
        "b ~ normal(select(I(2 * x) as double + x^2) + w)\nw ~ normal(1)\nprior b.selected ~ normal(0, 1)",
        "b ~ normal(I(2 * x) as double + w)\nw ~ normal(1)\nprior b.double ~ normal(0, 1)",
    ),
    "categories": (
        "kind ~ categorical(select(x + f))\nprior kind.selected ~ normal(0, 2)",
        "kind ~ categorical(x)\nprior kind[high].x ~ normal(0, 2)",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_result_passes_check(tmp_path, case):
    before, after = (f'data "table.csv"\n{text}\n' for text in CASES[case])
    assert body(refit(saved(tmp_path, before), 0.9, tmp_path / "chosen.dspec")) == after
    dentspec.load(tmp_path / "chosen.dspec").check()


def test_a_fit_with_nothing_to_choose_from_is_refused(tmp_path):
    folder = saved(tmp_path, 'data "table.csv"\na ~ normal(select(x))', prior_only=True)
    with pytest.raises(DentspecError, match="has no inclusion probabilities"):
        refit(folder)


@pytest.mark.parametrize("threshold", [60, 1, -0.1, float("nan"), "0.6"])
def test_the_threshold_is_a_probability(tmp_path, threshold):
    with pytest.raises(DentspecError, match="must be a probability"):
        refit(tmp_path, threshold)
