import pytest

from guestcast.settings.source import Source
from guestcast.sources.fetching import fetch
from guestcast.sources.web import transfer


@pytest.fixture
def get(tmp_path, monkeypatch):
    """Fetch an address, with no pause between tries unless the server asks for one."""
    monkeypatch.setattr(transfer, "FIRST_PAUSE_SECONDS", 0)
    return lambda url, validators=None, **settings: fetch(
        Source(url=url, **settings), tmp_path, tmp_path, validators or {}
    )
