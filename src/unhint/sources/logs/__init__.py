"""Logs of Inspect, promptfoo and lm-eval as suites. Reading one runs none of its code."""

from unhint.sources.logs.detection import is_log
from unhint.sources.logs.reading import read_log

__all__ = ["is_log", "read_log"]
