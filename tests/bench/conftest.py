import json
import shutil

import pytest

import unhint.bench


@pytest.fixture(scope="session")
def standard(tmp_path_factory):
    """The folder of the standard 660 cases in the checklist form. Tests leave it as it is."""
    folder = tmp_path_factory.mktemp("standard")
    unhint.bench.generate(out=folder, form="checklist")
    return folder


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    unhint.bench.generate(cases=66, seed=3, out=folder, form="checklist")
    return folder


@pytest.fixture(scope="session")
def raw(tmp_path_factory):
    """The raw form of the small benchmark."""
    folder = tmp_path_factory.mktemp("raw")
    unhint.bench.generate(cases=66, seed=3, out=folder)
    return folder


@pytest.fixture(scope="session")
def read_rows():
    return lambda folder: list(map(json.loads, (folder / "cases.jsonl").read_text().splitlines()))


@pytest.fixture
def altered(small, read_rows, tmp_path):
    """A copy of the small benchmark, after `change(rows)`."""

    def copy(change, source=small):
        folder = shutil.copytree(source, tmp_path / "altered")
        rows = read_rows(folder)
        change(rows)
        (folder / "cases.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        return folder

    return copy
