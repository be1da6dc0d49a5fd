import pytest
from support.models import SPECS, bound, table

from dentspec import DentspecError
from dentspec.lower.memory import check_memory

LIMIT = "dentspec.lower.memory.MAX_GRAPH_BYTES"


def test_the_estimate_allows_for_the_engine_the_chains_and_equal_rows(monkeypatch):
    # A row has a product, a sum, an inverse logit and a Bernoulli: 1,000 rows need 1.8 MB on JAGS.
    monkeypatch.setattr(LIMIT, 4_000_000)
    frame = table(children=250)
    distinct, equal = (
        bound("yes ~ bernoulli(score)", frame.assign(score=frame.index)),
        bound("yes ~ bernoulli(girl)", frame),
    )
    check_memory(distinct, "jags", chains=2)
    check_memory(distinct, "nuts", chains=4)
    check_memory(distinct, "jags", chains=4, data="ignored")
    check_memory(equal, "jags", chains=4)
    for model, plain in ((distinct, False), (equal, True)):
        with pytest.raises(DentspecError, match="run at most 2 chains"):
            check_memory(model, "jags", chains=4, plain=plain)


@pytest.mark.parametrize("name", SPECS)
def test_every_feature_can_be_counted(name, monkeypatch):
    monkeypatch.setattr(LIMIT, 100)
    model = bound(SPECS[name])
    for engine in ("jags", "nuts"):
        with pytest.raises(DentspecError, match="of memory for 4 chains"):
            check_memory(model, engine, chains=4)
