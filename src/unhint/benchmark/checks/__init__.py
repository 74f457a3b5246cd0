"""`bench check`: whether a set of cases is fit to be a benchmark."""
