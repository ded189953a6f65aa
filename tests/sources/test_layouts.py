"""Ordinary tables need no settings, and the settings that `check` prints read them the same."""

import pytest
from support.layouts import LAYOUTS
from support.tables import figures, read, save

from guestcast.settings.source import Source
from guestcast.sources.reading import read_file
from guestcast.sources.remembered import changes_of_meaning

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
    else:
        again = read_file(path, Source(), remembered=reading.layout)
        assert (figures(again), changes_of_meaning(reading.layout, again.layout)) == (expected, [])
