import pandas as pd
import pytest

from tests.support import birds


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Work in an empty folder, whose ./models is the `registry` fixture's."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GNB_REGISTRY", raising=False)


@pytest.fixture
def frame():
    header, rows = birds()
    return pd.DataFrame(
        [[None if cell == "" else cell for cell in row] for row in rows], columns=header
    )
