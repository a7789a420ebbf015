"""Fixtures shared by all tests."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Slow tests start first, so that quick ones fill the gaps and the workers end together."""
    items.sort(key=lambda item: item.path.parent.name not in ("workflow", "report"))


@pytest.fixture(scope="session")
def real_data():
    """The folder of datasets that cannot be redistributed."""
    beside_checkout = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("SPECREC_DATA", beside_checkout))
    if not folder.is_dir():
        pytest.skip("the real datasets are absent; point SPECREC_DATA at them")
    return folder
