"""Guessing a first suite file from a data file."""
