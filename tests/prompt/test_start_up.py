"""What is put off to keep start-up short must still work when it is reached."""

import importlib
import pkgutil
import re

from unhint import prompt, scoring
from unhint.core import Message, Request
from unhint.patterns import lazy_pattern


def test_every_lazy_pattern_compiles():
    modules = [
        importlib.import_module(found.name)
        for package in (prompt, scoring)
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    ]
    lazy = type(lazy_pattern(""))
    patterns = [value for each in modules for value in vars(each).values() if type(value) is lazy]
    assert patterns
    assert all(pattern.groups >= 0 for pattern in patterns)


def test_a_lazy_pattern_keeps_its_flags():
    pattern = lazy_pattern("a+", re.IGNORECASE)
    assert [pattern.findall("aA b a") for _ in range(2)] == [["aA", "a"]] * 2


def test_new_messages_keep_every_setting_of_a_request():
    settings = {name: object() for name in Request.__slots__ if name != "messages"}
    messages = (Message("user", "new"),)
    assert Request((), **settings).saying(messages) == Request(messages, **settings)
