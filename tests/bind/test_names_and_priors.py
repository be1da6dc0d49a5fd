import numpy as np
import pytest
from support.models import bound, points, program, table
from support.reported import Reported

from dentspec.bind.describe import describe

ARMS = ["arm[sealant]", "arm[varnish]"]


@pytest.mark.parametrize(
    ("formula", "names"),
    [
        ("1", ["Intercept"]),
        ("x * girl", ["Intercept", "x", "girl", "x:girl"]),
        ("x * girl - x:girl - 1", ["x", "girl"]),
        ("(x + dose):girl", ["Intercept", "x:girl", "dose:girl"]),
        ("x + x + log(dose + 1) + x^2", ["Intercept", "x", "log(dose + 1)", "x^2"]),
        ("log(dose) as size", ["Intercept", "size"]),
        ("arm", ["Intercept", *ARMS]),
        ("0 + arm + factor(girl)", ["arm[control]", *ARMS, "factor(girl)[1]"]),
        ("arm:x", ["Intercept", "arm:x[control]", "arm:x[sealant]", "arm:x[varnish]"]),
        ("arm:x + x", ["Intercept", "arm:x[sealant]", "arm:x[varnish]", "x"]),
        ("(1 + x | child)", ["Intercept", "sd(child)", "sd(child, x)", "cor(child)[Intercept,x]"]),
        ("(1 + x || child) as own", ["Intercept", "sd(own)", "sd(own, x)"]),
        ("(1 | school / child)", ["Intercept", "sd(school)", "sd(school:child)"]),
    ],
)
def test_parameter_names(formula, names):
    assert [quantity.name for quantity in bound(f"yes ~ bernoulli({formula})").quantities] == [
        f"yes.{n}" for n in names
    ]


@pytest.mark.parametrize("formula", ["arm * examiner", "arm:examiner", "0 + arm:examiner", "arm + arm:examiner"])
def test_factors_are_coded_to_span_every_cell_once(formula):
    (predictor,) = bound(f"yes ~ bernoulli({formula})", table(children=60)).predictors
    designs = [(term.design(), term.covariates.free) for term in predictor.terms]
    matrix = np.column_stack([d.values * (d.codes == cell) for d, free in designs for cell in np.flatnonzero(free)])
    assert matrix.shape[1] == np.linalg.matrix_rank(matrix) == 9


def test_two_interactions_with_a_factor_in_common_are_not_redundant():
    assert (
        bound(
            "yes ~ bernoulli(examiner:arm + examiner:factor(girl))",
            table(children=120).assign(girl=lambda d: d.index % 2),
        ).cautions
        == []
    )


@pytest.mark.parametrize(
    "formula",
    ["year * arm", "year + year^2", "0 + arm + arm:year", "0 + girl + boy", "x + offset(5000 + 100 * dose)"],
)
def test_default_priors_leave_room_for_least_squares_wherever_zero_is(formula):
    frame = table(children=40).eval("year = 2000 + 3 * dose\nboy = 1 - girl")
    frame["score"] = 150 + frame.score + (frame.year - 2005) ** 2 / 5 + (frame.arm == "varnish") * (frame.year - 2005)
    (predictor,) = bound(f"score ~ normal({formula})", frame).predictors
    fixed = [term for term in predictor.terms if term.coefficient]
    matrix = np.column_stack([column for term in fixed for column in term.columns()])
    sizes, outcome = abs(matrix).max(axis=0), frame.score - sum(term.known_part() for term in predictor.terms)
    estimates = np.linalg.lstsq(matrix / sizes, outcome)[0] / sizes
    means, sds = np.array([prior.constants for term in fixed for _, _, prior in term.coefficient.elements()]).T
    assert (abs(estimates - means) < sds).all()


def test_a_nested_level_has_one_unit_for_each_childs_tooth():
    model = bound("levels child > tooth\nyes ~ bernoulli((1 | tooth) + (1 | factor(tooth)))")
    assert [group.level.size for group in model.predictors[0].groups] == [24, 2]


def test_the_narrower_part_after_the_dot_wins_and_then_the_named_variable():
    model = bound(
        "yes, w1 ~ bernoulli(x + arm)\nprior *.coefficients ~ normal(0, 1)\nprior yes.coefficients ~ normal(0, 2)\n"
        "prior *.arm ~ normal(0, 3)\nprior yes.arm[sealant] ~ normal(0, 4)"
    )
    sds = {name: prior.constants[1] for parameter in model.parameters for _, name, prior in parameter.elements()}
    assert [sds[name] for name in ("w1.x", "yes.x", "yes.arm[varnish]", "yes.arm[sealant]")] == [1, 2, 3, 4]


def test_default_priors_follow_the_units_of_the_data_and_are_all_printed():
    def priors(frame):
        model = bound("score ~ normal(x + (1 | child))", frame)
        assert describe(model).count("default") == 4
        return np.array([prior.constants[-1] for p in model.parameters for _, _, prior in p.elements()])

    frame = table()
    rescaled = priors(frame.assign(score=frame.score * 1000, x=frame.x * 10))
    np.testing.assert_allclose(rescaled / priors(frame), [1000, 100, 1000, 1000], rtol=0.01)


def test_reports_use_classes_labels_and_each_other():
    reported = Reported(
        program(
            "yes ~ bernoulli(x + arm + x:girl)\nreport half = ratio / 2\nreport ratio = exp(yes.arm)\n"
            "report odds = exp(yes.coefficients)\nreport up = ratio[sealant] > yes.x:girl"
        )
    )
    values = reported.named(points(reported.program)[0])
    assert values["half[varnish]"] == pytest.approx(np.exp(values["yes.arm[varnish]"]) / 2)
    assert values["odds[x]"] == pytest.approx(np.exp(values["yes.x"]))
    assert values["up"] == (np.exp(values["yes.arm[sealant]"]) > values["yes.x:girl"])


@pytest.mark.parametrize("formula", ["select(x) + arm + arm:x", "select(arm + x) + select(arm:x)"])
def test_factors_are_coded_alike_inside_and_outside_select(formula):
    names = {quantity.name for quantity in bound(f"score ~ normal({formula})").quantities}
    assert {name for name in names if "arm:x[" in name} == {"score.arm:x[sealant]", "score.arm:x[varnish]"}
