"""From a run's answers to its rates, comparisons and baselines."""
