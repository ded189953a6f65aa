import hashlib
import os
from types import SimpleNamespace

import pytest

from guestcast.errors import SourceError
from guestcast.settings.source import Source
from guestcast.sources import fetching, inbox


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(inbox, "WATCH_SECONDS", 0)
    (tmp_path / "inbox").mkdir()
    return tmp_path / "inbox"


def fetch(folder, pattern="inbox/*", validators=None):
    return fetching.fetch(Source(path=pattern), folder.parent, folder.parent, validators or {})


def test_locks_and_unfinished_downloads_are_passed_over(folder):
    for name in (
        "book.xlsx",
        "~$book.xlsx",
        ".~lock.book.xlsx#",
        "a.csv.crdownload",
        "b.Xy12.csv.part",
        "Thumbs.db",
    ):
        (folder / name).write_text("text")
    (folder / "b.csv").touch()
    (folder / "archive").mkdir()
    assert (
        [file.name for file in fetch(folder)]
        == [file.name for file in fetch(folder, "inbox")]
        == ["inbox/book.xlsx"]
    )


def test_a_suffix_matches_in_either_case(folder):
    (folder / "MARCH.CSV").write_text("text")
    assert [file.name for file in fetch(folder, "inbox/*.csv")] == ["inbox/MARCH.CSV"]


def test_a_growing_file_is_left_for_the_next_run(folder, monkeypatch):
    for name in ("growing.csv", "whole.csv"):
        (folder / name).write_text("text")
    monkeypatch.setattr(inbox.time, "sleep", lambda _: (folder / "growing.csv").write_text("more text"))
    assert [file.name for file in fetch(folder)] == ["inbox/whole.csv"]


@pytest.mark.parametrize(("age", "waits"), [(0, 1), (10, 0), (-3600, 0)])
def test_only_a_fresh_file_is_waited_for(folder, monkeypatch, age, waits):
    slept = []
    monkeypatch.setattr(inbox, "time", SimpleNamespace(time=lambda: 1_700_000_000 + age, sleep=slept.append))
    for name in ("a.csv", "b.csv"):
        (folder / name).write_text("text")
        os.utime(folder / name, (1_700_000_000, 1_700_000_000))
    assert (len(fetch(folder)), len(slept)) == (2, waits)


def test_only_a_changed_file_is_hashed_again(folder):
    for name in ("a.csv", "b.csv"):
        (folder / name).write_text("text")
    remembered = dict.fromkeys(fetch(folder)[0].validators, "remembered")
    (folder / "b.csv").write_text("other")
    assert [file.sha256 for file in fetch(folder, validators=remembered)] == [
        "remembered",
        hashlib.sha256(b"other").hexdigest(),
    ]


def test_a_misspelt_folder_is_an_error_and_an_empty_one_is_not(folder):
    assert fetch(folder) == []
    with pytest.raises(SourceError, match="inbxo does not exist"):
        fetch(folder, "inbxo/*.csv")


@pytest.mark.parametrize("pattern", ["inbox", "inbox/*.csv", "**/*.csv"])
def test_a_file_is_new_from_when_it_came_whatever_date_it_kept(folder, pattern):
    (folder / "a.csv").write_text("old")
    os.utime(folder / "a.csv", (0, 0))
    came = (folder / "a.csv").stat().st_ctime

    assert inbox.changed_since(folder.parent, pattern, came - 60)
    assert not inbox.changed_since(folder.parent, pattern, came + 60)
