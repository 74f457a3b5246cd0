"""promptfoo."""

NAME = "promptfoo"
FILES = ("*.json",)
SIGN = rb'"evalId":|"promptIdx":|"results":\s*\{\s*"version":\s*\d'
SIGN += rb'|"version":\s*[12],.*"gradingResult":'
