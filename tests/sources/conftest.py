import json

import pytest
from support.tables import save

from guestcast.settings.source import Source
from guestcast.sources.fetching import fetch
from guestcast.sources.reading import read_file
from guestcast.sources.web import transfer


@pytest.fixture
def get(tmp_path, monkeypatch):
    """Fetch an address, with no pause between tries unless the server asks for one."""
    monkeypatch.setattr(transfer, "FIRST_PAUSE_SECONDS", 0)
    return lambda url, validators=None, **settings: fetch(
        Source(url=url, **settings), tmp_path, tmp_path, validators or {}
    )


@pytest.fixture
def csv(tmp_path):
    """Save rows under a name and read them, after the reading `earlier` if one is given."""

    def saved_and_read(rows, name="table.csv", delimiter=",", earlier=None, **settings):
        remembered = json.loads(json.dumps(earlier.layout)) if earlier else None
        return read_file(save(tmp_path / name, rows, delimiter), Source(**settings), remembered=remembered)

    return saved_and_read
