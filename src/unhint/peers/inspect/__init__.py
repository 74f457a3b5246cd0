"""Inspect."""

NAME = "Inspect"
FILES = ("*.eval", "*.json")
SIGN = rb'"version":\s*\d,\s*"status":\s*"\w+",\s*"eval":|"eval":\s*\{\s*"\w+_id"'
