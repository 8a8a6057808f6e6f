import os
from pathlib import Path

import pytest

pytest_plugins = ["tests.clusters"]


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which are not part of the project."""
    if "PMINE_DATA" not in os.environ:
        pytest.skip("set PMINE_DATA to the folder of public data sets")
    return Path(os.environ["PMINE_DATA"]).resolve()


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="table.csv"):
        (tmp_path / name).write_text(content)
        return tmp_path / name

    return saved
