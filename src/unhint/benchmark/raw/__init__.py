"""The raw form: a plan, a log and plain tables, in which a flaw takes two places to see."""
