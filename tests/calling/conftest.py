import pytest


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    """Only a Caller in this process is hurried. The real command keeps its own waits."""
    monkeypatch.setattr("unhint.running.retry.FIRST_WAIT", 0.001)
    monkeypatch.setattr("unhint.running.batching.FIRST_POLL", 0.01)
    monkeypatch.setattr("unhint.running.batching.SETTLE", 0)
