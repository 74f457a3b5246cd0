"""lm-evaluation-harness."""

from pathlib import Path

NAME = "lm-eval"
FILES = ("*.json", "samples_*.jsonl", "*/results_*.json", "*/samples_*.jsonl")  # */ is the model
SIGN = rb'"gen_args_0":|"filtered_resps":|\{\s*"doc_id":\s*\d+,\s*"doc":\s*\{'
SIGN += rb'|\{\s*"results":.*"alias":'


def results_beside(samples: Path) -> Path:
    """lm-eval ends the names of a run's files with the same time stamp."""
    return samples.with_name(f"results_{samples.stem.rpartition('_')[2]}.json")
