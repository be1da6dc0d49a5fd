import pandas as pd
import pytest

from dentspec.report import page


@pytest.fixture
def words_only(monkeypatch):
    """Reports without figures or predictive checks, which take nearly all the time."""
    monkeypatch.setattr(page, "pictures", lambda fit, privacy: [])
    monkeypatch.setattr(page, "checks", lambda fit: pd.DataFrame({"flagged": pd.Series(dtype=bool)}))
