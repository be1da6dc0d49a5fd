import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "nimble" in item.name.lower():
            item.add_marker(pytest.mark.nimble)
