"""The line that `impute` stands for."""

import numpy as np
import pandas as pd
import pytest

import dentspec


def table():
    rng, child = np.random.default_rng(0), np.arange(120) // 4
    per_child = {
        "age": rng.normal(size=30),
        "income": pd.Series(rng.lognormal(size=30)).mask(np.arange(30) < 4),
        "diet": np.resize(np.array(["low", "mid", "high", None]), 30),
    }
    t = pd.DataFrame(per_child).iloc[child].reset_index(drop=True)
    t = t.assign(child=child, y=rng.integers(0, 2, 120), upper=rng.integers(0, 2, 120))
    t["plaque"] = pd.Series(rng.integers(0, 2, 120)).mask(t.index % 7 == 0)
    return t.assign(first_row_only=t.income.where(t.index % 4 == 0))


@pytest.mark.parametrize(
    ("terms", "extra", "lines"),
    [
        ("income + age + upper", "impute income", ["income ~ normal(1 + age, per = child)"]),
        ("first_row_only", "impute first_row_only", ["first_row_only ~ normal(1, per = child)"]),
        ("log(income):age", "impute income", ["income ~ lognormal(1 + age, per = child)"]),
        ("wealth + age", "let wealth = log(income)\nimpute income", ["income ~ lognormal(1 + age, per = child)"]),
        (
            "plaque*diet + upper",
            "impute plaque, diet",
            ["diet ~ categorical(1, per = child)", "plaque ~ bernoulli(1 + diet + upper, per = row)"],
        ),
        (
            "income + plaque",
            "plaque ~ bernoulli(income)\nimpute income",
            ["plaque ~ bernoulli(income)", "income ~ normal(1, per = child)"],
        ),
    ],
)
def test_family_level_and_predictors(terms, extra, lines):
    model = dentspec.parse(f"y ~ bernoulli({terms} + (1 | child))\n{extra}").bind(table())
    assert [f"{line.names[0]} ~ {line.family}" for line in model.relations[1:]] == lines
