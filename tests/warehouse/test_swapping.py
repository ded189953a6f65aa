"""The swap on Windows, whose refusal to replace an open file is played here."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from guestcast.warehouse import swapping
from guestcast.warehouse.database import StorageError


def test_a_file_that_a_reader_holds_stays_whole_and_is_replaced_once_it_is_closed(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    def publish():
        swapping.clear_staging(tmp_path, [place])
        (tmp_path / swapping.STAGING).mkdir()
        (tmp_path / swapping.STAGING / place.name).write_text("new")
        swapping.swap_in(tmp_path, [place])

    place = tmp_path / "guestcast.duckdb"
    place.write_text("old")
    monkeypatch.setattr(swapping, "os", SimpleNamespace(name="nt"))
    monkeypatch.setattr(swapping, "time", SimpleNamespace(sleep=lambda _: None))
    with monkeypatch.context() as reader:
        reader.setattr(Path, "replace", refuse)
        with pytest.raises(StorageError, match="Close that program; the next run publishes again"):
            publish()
    assert place.read_text() == "old"
    publish()
    assert place.read_text() == "new"
