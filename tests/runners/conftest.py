import pytest


@pytest.fixture(autouse=True)
def own_data_folder(monkeypatch, tmp_path):
    for name in ("XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / ".inspect"))
