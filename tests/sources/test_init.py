import tomllib

import pytest
from support.scripted_server import reply, serving
from support.workspaces import arrivals, query, step_through

from guestcast.cli.main import main

BOOKINGS = "arrival,departure,status\n2024-03-01,2024-03-03,checked_out\n2024-04-01,2024-04-02,confirmed\n"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a_2019.csv").write_text(arrivals("2019-03"))
    (tmp_path / "export.csv").write_text(BOOKINGS)


def sources(folder):
    return tomllib.loads((folder / "guestcast.toml").read_text("utf-8"))["sources"]


@pytest.mark.slow
def test_a_workspace_made_from_a_file_runs(tmp_path):
    assert main(["init", "board", "--from", "a_2019.csv", "--set", "model=seasonal_naive"]) == 0
    step_through(tmp_path / "board", "2019-04-10")
    assert query(tmp_path / "board", "SELECT file, accepted_rows FROM loads") == [
        ("inbox/arrivals/a_2019.csv", 102)
    ]


def test_each_further_file_adds_a_source_of_its_kind(tmp_path):
    assert [main(["init", name]) for name in ("export.csv", "a_2019.csv", "a_2019.csv")] == [0, 0, 0]
    assert sources(tmp_path) == {
        "bookings": {"kind": "bookings", "path": "inbox/bookings/*"},
        "arrivals": {"kind": "arrivals", "path": "inbox/arrivals/*"},
        "arrivals_2": {"kind": "arrivals", "path": "inbox/arrivals_2/*"},
    }
    assert (tmp_path / "inbox" / "bookings" / "export.csv").read_text() == BOOKINGS


def test_an_address_is_fetched_and_written_without_its_credentials(tmp_path, capsys):
    with serving(reply('<!DOCTYPE html><a href="a.csv">Table</a>'), reply(arrivals("2019-03"))) as server:
        address = server.url.replace("//", "//me:s3cr1@") + "/?passengers=all&api_key=s3cr2"
        settings = ["--set", "link=*.csv", "--set", "headers.X-Token=s3cr3"]
        assert main(["init", "board", "--from", address, "--name", "office", *settings]) == 0
    assert sources(tmp_path / "board")["office"] == {
        "kind": "arrivals",
        "url": server.url.replace("//", "//me:${OFFICE_PASSWORD}@")
        + "/?passengers=all&api_key=${OFFICE_API_KEY}",
        "link": "*.csv",
        "headers": {"X-Token": "${OFFICE_X_TOKEN}"},
    }
    assert "Set OFFICE_API_KEY and OFFICE_PASSWORD and OFFICE_X_TOKEN" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["--from", "missing.csv"], 2, "There is no file missing.csv"),
        (["--from", "page.html"], 1, "HTML"),
        (["--from", "export.csv", "--name", "../up"], 2, "--name"),
        (["--set", "link=a"], 2, "need --from"),
    ],
)
def test_nothing_is_written_for_what_cannot_be_read(tmp_path, capsys, words, status, cause):
    (tmp_path / "page.html").write_text("<!DOCTYPE html><title>Sign in</title>")
    assert main(["init", "board", *words]) == status
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "board").exists()
