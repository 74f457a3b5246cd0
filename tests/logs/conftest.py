import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture
def log():
    """Copies a fixture into the test's own folder."""

    def copy(name):
        if name.startswith("inspect"):
            pytest.importorskip("inspect_ai")
        source = HERE / "fixtures" / name
        return Path((shutil.copytree if source.is_dir() else shutil.copy)(source, name))

    return copy
