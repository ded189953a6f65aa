"""Ordinary tables need no settings, and the settings that `check` prints read them the same."""

import pytest
from support.layouts import LAYOUTS
from support.tables import figures, read, save

CASES = [
    (name, suffix)
    for name, build in LAYOUTS.items()
    for suffix in ([".xlsx"] if isinstance(build()[0], dict) else [".xlsx", ".csv"])
]


@pytest.mark.parametrize(("name", "suffix"), CASES)
def test_layout_is_worked_out(tmp_path, name, suffix):
    sheets, expected = LAYOUTS[name]()
    path = save(tmp_path / f"table{suffix}", sheets)
    reading = read(path)
    assert figures(reading) == expected
    assert len(reading.data.observations) == len(expected)
    assert reading.rejected.empty
    if suffix == ".xlsx":
        assert figures(read(path, **reading.description)) == expected
