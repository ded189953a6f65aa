"""Workspaces that released versions wrote, from simulated files. Add one for each new format."""

import shutil
from datetime import date
from pathlib import Path

import pytest
from support.workspaces import arrivals, drop, query, step_through, value

from guestcast.cli.main import main
from guestcast.demo.hotel import simulate_hotel
from guestcast.pipeline.load import HeldLoadError

pytestmark = pytest.mark.slow

WORKSPACES = sorted(Path(__file__).with_name("formats").glob("*.tar.xz"))


@pytest.fixture(params=WORKSPACES, ids=lambda archive: archive.name)
def archive(request):
    return request.param


@pytest.fixture
def folder(archive, tmp_path):
    shutil.unpack_archive(archive, tmp_path, filter="data")
    (tmp_path / "inbox").mkdir(exist_ok=True)
    return tmp_path


def test_an_upgrade_publishes_every_table_as_it_was_and_keeps_a_backup(folder, archive):
    tables = [name for (name,) in query(folder, "SHOW TABLES") if name != "publication"]
    columns = {table: [f'"{row[0]}"' for row in query(folder, f"DESCRIBE {table}")] for table in tables}
    columns["alerts"].remove('"rank"')  # not stored: each release orders the alerts as it publishes them

    def published():
        return {
            table: query(folder, f"SELECT {', '.join(columns[table])} FROM {table} ORDER BY ALL")
            for table in tables
        }

    before = published()
    shutil.copy(folder / "state" / "warehouse.duckdb", folder / "old.duckdb")
    shutil.rmtree(folder / "published")
    assert main(["restore", str(folder / "old.duckdb"), "--workspace", str(folder)]) == 0

    assert published() == before
    assert len(before["revisions"]) == {"1.tar.xz": 8, "2.tar.xz": 3, "3.tar.xz": 2}[archive.name]
    assert len(list((folder / "backups").iterdir())) == 1
    if archive.name != "1.tar.xz":
        assert query(folder, "SELECT model_id FROM models WHERE pinned") == [("main/run-000005",)]
        assert_the_release_the_override_and_the_replay_still_count(folder)


def next_month(folder):
    drop(folder, "arrivals.csv", arrivals("2024-06", first="2024-01", revised={("Porto", "2024-03"): 300}))
    export = simulate_hotel(5, date(2024, 7, 20), rooms=4).query("arrival >= '2024-04-01'")
    (folder / "exports").mkdir()
    export.to_csv(folder / "exports" / "2024-07-20.csv", index=False)
    return step_through(folder, "2024-07-20")


def assert_the_release_the_override_and_the_replay_still_count(folder):
    assert query(folder, "SELECT DISTINCT run_id FROM editions WHERE official") == [("run-000001",)]
    assert query(folder, "SELECT DISTINCT previous_run_id FROM bridge") == [("run-000001",)]
    adjusted = "SELECT month, round(forecast - model_forecast) FROM forecasts WHERE series = 'Lisbon'"
    assert query(folder, f"{adjusted} AND forecast <> model_forecast") == [(date(2024, 9, 1), 50)]
    replayed = "SELECT max(months_scored), max(months_ahead) FROM accuracy WHERE kind = 'replayed'"
    assert query(folder, replayed) == [(2, 6)]


@pytest.mark.parametrize("archive", WORKSPACES[:2], ids=lambda archive: archive.name)
def test_the_next_month_builds_on_the_stored_files_and_trains_the_pinned_model_again(folder, archive):
    stored_stays = {"1.tar.xz": 24, "2.tar.xz": 25}[archive.name]
    history = query(folder, "FROM forecast_history ORDER BY ALL")
    summary = next_month(folder)

    assert query(folder, "SELECT old_value, new_value FROM revisions WHERE series = 'Porto'") == [
        (279, 280),
        (280, 290),
        (290, 300),
    ]
    assert value(folder, "SELECT value FROM actuals WHERE series = 'Lisbon' AND month = '2023-12-01'") == 700
    stays = "FROM actuals WHERE series = 'Harbour Hotel' AND measure = 'arrivals'"
    assert value(folder, f"SELECT value {stays} AND month = '2023-04-01'") == stored_stays
    this_run = {"1.tar.xz": "run-000006", "2.tar.xz": "run-000007"}[archive.name]
    assert query(folder, "SELECT origin, model_id FROM editions WHERE is_current") == [
        (date(2024, 7, 20), f"inn/{this_run}"),
        (date(2024, 6, 1), f"main/{this_run}"),
    ]
    assert "the stored one is of another version" in summary
    assert query(folder, "SELECT source FROM alerts WHERE rule = 'lapsed_pin'") == [("main",)]
    assert query(folder, "SELECT DISTINCT previous_run_id FROM bridge") == [("run-000001",)]
    assert query(folder, f"FROM forecast_history WHERE run_id < '{this_run}' ORDER BY ALL") == history
    if archive.name == "2.tar.xz":
        assert_the_release_the_override_and_the_replay_still_count(folder)


@pytest.mark.parametrize("archive", WORKSPACES[2:], ids=lambda archive: archive.name)
def test_a_held_load_stays_held_and_the_next_month_causes_no_hold(folder):
    history = query(folder, "FROM forecast_history ORDER BY ALL")
    with pytest.raises(HeldLoadError, match="guestcast withdraw 6"):
        step_through(folder, "2024-06-22")
    (folder / "inbox" / "thousands.csv").unlink()
    next_month(folder)

    assert query(folder, "SELECT status FROM loads WHERE load_id > 6") == [("accepted",)] * 2
    assert query(folder, "SELECT new_value FROM revisions") == [(280,), (290,), (300,)]
    assert query(folder, "SELECT origin FROM editions WHERE is_current") == [
        (date(2024, 7, 20),),
        (date(2024, 6, 1),),
    ]
    assert query(folder, "FROM forecast_history WHERE run_id < 'run-000009' ORDER BY ALL") == history
    assert_the_release_the_override_and_the_replay_still_count(folder)
