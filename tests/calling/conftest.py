import pytest


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    """Only a Caller in this process is hurried. The real command keeps its own waits."""
    monkeypatch.setattr("unhint.calling.retry.FIRST_WAIT", 0.001)
    monkeypatch.setattr("unhint.calling.batching.FIRST_POLL", 0.01)
    monkeypatch.setattr("unhint.calling.batching.SETTLE", 0)
