import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "nimble" in item.name.lower():
            item.add_marker(pytest.mark.nimble)
            # One worker for each file, so that a fixture's R process runs once.
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
