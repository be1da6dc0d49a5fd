"""What is refused, and the restriction that tells the two states apart."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import dentspec
from dentspec.errors import DentspecError, DentspecWarning
from dentspec.evaluate.density import first_impossible, scope_at

LATENT = "latent x ~ bernoulli(z)\n"
PRIORS = "prior w.sensitivity ~ beta(10, 8)\nprior w.specificity ~ beta(166, 10)\n"


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, size = np.random.default_rng(0), 120
    t = pd.DataFrame({"child": np.arange(size) // 4, "z": rng.normal(size=size), "examiner": np.resize([*"AAB"], size)})
    for name in ("w", "v", "y"):
        t[name] = rng.integers(0, 2, size)
    t = t.assign(count=rng.poisson(2, size), parent=t.child % 2, gold=t.y.where(t.examiner == "A"))
    checked = t.assign(x=t.y).head(40)
    checked.assign(child=checked.child + 1000).to_csv("clustered.csv", index=False)
    checked = checked.drop(columns="child")
    checked.to_csv("checked.csv", index=False)
    checked[checked.x == 1].to_csv("positives.csv", index=False)
    checked[checked.examiner == "A"].to_csv("only_a.csv", index=False)
    checked.assign(x=2).to_csv("twos.csv", index=False)
    checked.assign(x="sound").to_csv("text.csv", index=False)
    checked.assign(x=[1, None] * 20, w=[None, 1] * 20).to_csv("apart.csv", index=False)
    return t


REFUSED = [
    (LATENT + "w ~ misclassified(x)", "nothing informs the sensitivity of `w`"),
    (LATENT + "w ~ misclassified(x)\nprior w.sensitivity ~ beta(9, 1)", "nothing informs the specificity"),
    (LATENT + 'w ~ misclassified(x, validation = "positives.csv")', "nothing informs the specificity"),
    (LATENT + 'w ~ misclassified(x, validation = "only_a.csv", by = examiner)', "sensitivity of `w` for B"),
    ("gold ~ bernoulli(1)\nw ~ misclassified(gold, by = examiner)", "sensitivity of `w` for B"),
    ("latent x ~ bernoulli(1)\nw ~ misclassified(x)\nv ~ misclassified(x)", "too few for its five parameters"),
    (LATENT + "y ~ bernoulli(x)", "nothing reads the latent `x`"),
    (LATENT + "w ~ misclassified(x)\nprior w.sensitivity = 0.3\nprior w.specificity = 0.6", "no better than chance"),
    (
        LATENT + "w ~ misclassified(x, by = examiner)\nprior w.sensitivity = 0.8\nprior w.specificity = 0.6\n"
        "prior w.sensitivity[B] = 0.3",
        "no better than chance",
    ),
    ("w ~ misclassified(x)", "`x` is not defined"),
    ("w ~ misclassified(z)", "is 0 or 1, and `z` is not one"),
    ("latent x ~ normal(1)\nw ~ misclassified(x)", "is 0 or 1, and `x` is not one"),
    (LATENT + "count ~ misclassified(x)", "`count` must be 0 or 1"),
    (LATENT + "w ~ misclassified(x + z)", "relates a column to the name of its true value"),
    (LATENT + "latent u ~ misclassified(x)", "relates a column to the name of its true value"),
    (LATENT + "w ~ misclassified(x, cut = true)", "`cut` is about a `validation` table"),
    (
        LATENT + 'w ~ misclassified(x, validation = "checked.csv", cut = true)\n'
        "prior w.sensitivity = 0.8\nprior w.specificity = 0.9",
        "nothing for `cut` to estimate",
    ),
    (LATENT + "w ~ misclassified(x, truth = y)", "`truth` is about a `validation` table"),
    (LATENT + "w ~ misclassified(x, validation = checked)", "a file name in quotes"),
    (LATENT + 'w ~ misclassified(x, validation = "absent.csv")', "absent.csv"),
    (LATENT + 'w ~ misclassified(x, validation = "twos.csv")', "`x` must be 0 or 1"),
    (LATENT + 'w ~ misclassified(x, validation = "text.csv")', "where it has categories"),
    (LATENT + 'w ~ misclassified(x, validation = "apart.csv")', "no row with both"),
    (LATENT + 'levels child\nw ~ misclassified(x, validation = "clustered.csv")', "clustered by `child`"),
    (LATENT + "w ~ misclassified(x, by = examiner, sensitivity = z, specificity = z)", "put `by` in those"),
    (LATENT + "w ~ misclassified(x, sensitivity = 0 + z)", "needs an intercept"),
    (LATENT + "w ~ misclassified(x, by = x)", "cannot sort rows into groups"),
    (LATENT + "parent ~ misclassified(x, per = child)", "`x` can vary within one"),
    (LATENT + "levels child\nparent ~ misclassified(x)\nv ~ misclassified(x)", "would count once a row"),
    ("y ~ bernoulli(gold)", "the covariate `gold` is blank in 40 rows"),
    ("y ~ bernoulli(z)\nimpute gold", "no formula uses `gold`"),
    ("keep not present(gold)\ny ~ bernoulli(gold)\nimpute gold", "no recorded"),
]


@pytest.mark.parametrize(("text", "cause"), REFUSED)
def test_refusals(table, text, cause):
    with pytest.raises(DentspecError) as refusal:
        dentspec.parse(text).check(table)
    assert cause in str(refusal.value)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("text", "imposed"),
    [
        (LATENT + "w ~ misclassified(x)\n" + PRIORS, True),
        (LATENT + "w ~ misclassified(x)\nv ~ misclassified(x)", True),
        ("latent x ~ bernoulli(1)\nw ~ misclassified(x)\nv ~ misclassified(x)\ny ~ bernoulli(x)", True),
        ("gold ~ bernoulli(1)\nw ~ misclassified(gold)", False),
        (LATENT + 'w ~ misclassified(x, validation = "checked.csv", truth = y)', False),
        (LATENT + 'levels child\nw ~ misclassified(x, validation = "clustered.csv", per = row)', False),
        (LATENT + 'w ~ misclassified(x, validation = "clustered.csv", sensitivity = 1 + (1 | child))', False),
        (
            LATENT + 'w ~ misclassified(x, validation = "only_a.csv", by = examiner)\n'
            "prior w.sensitivity[B] ~ beta(8, 2)\nprior w.specificity[B] ~ beta(8, 2)",
            False,
        ),
    ],
)
def test_identified_models_are_accepted(table, text, imposed):
    assert ("sensitivity + specificity > 1 is imposed" in dentspec.parse(text).check(table)) == imposed


def test_a_flat_prior_on_one_reading_is_a_warning(table):
    with pytest.warns(DentspecWarning, match="its prior is flat"):
        dentspec.parse(LATENT + "w ~ misclassified(x)\n" + PRIORS.replace("10, 8", "1, 1")).check(table)


def rates(program, point):
    scope = scope_at(program.graph, point, [output.element for output in program.outputs])
    return {output.name: float(scope(output.element).values) for output in program.outputs}


@pytest.mark.parametrize("engine", ["jags", "nuts"])
@pytest.mark.parametrize(
    ("options", "priors"),
    [
        ("", ""),
        ("", "prior w.specificity = 0.35"),
        ("", "prior w.sensitivity ~ uniform(0.05, 0.6)\nprior w.specificity ~ uniform(0.2, 0.45)"),
        ("", "prior w.sensitivity ~ uniform(0.2, 0.45)\nprior w.specificity ~ uniform(0.05, 0.6)"),
        (", by = examiner", ""),
        (", by = examiner", "prior w.specificity[A] = 0.35"),
        (", sensitivity = 1 + (1 | child)", ""),
        (", sensitivity = 1, specificity = 1", ""),
    ],
)
def test_chains_start_above_chance(table, engine, options, priors):
    """The readings are coin flips, so the rough fit lies on the boundary."""
    program = dentspec.parse(f"{LATENT}w ~ misclassified(x{options})\nv ~ misclassified(x)\n{priors}").program(
        table, engine
    )
    for seed in range(8):
        point = program.starts(np.random.default_rng(seed))
        found = {n: expit(v) if n.endswith("Intercept") else v for n, v in rates(program, point).items()}
        sums = np.add(
            *(
                [v for n, v in found.items() if n.startswith(f"w.{word}") and "sd(" not in n]
                for word in ("sens", "spec")
            )
        )
        assert sums.size and (sums > 1).all()
    assert first_impossible(program.graph, point) is None


def test_the_mirror_image_is_impossible(table):
    program = dentspec.parse(LATENT + "w ~ misclassified(x)\nv ~ misclassified(x)").program(table, "nuts")
    start = program.starts(np.random.default_rng(0))
    poor = {"w.sensitivity": np.array(0.3), "w.specificity": np.array(0.9)}
    assert first_impossible(program.graph, start | poor) is None
    assert first_impossible(program.graph, start | poor | {"w.specificity": np.array(0.6)}) == "w.specificity"
