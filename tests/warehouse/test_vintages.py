from datetime import date

import pytest
from support.inboxes import Inbox, as_figures, markets, scaled
from support.workspaces import arrivals, drop, forecasts, make_workspace, query, step_through, value

from guestcast.cli.main import main
from guestcast.errors import RefusedFileError

pytestmark = pytest.mark.slow

MARCH = "SELECT value FROM actuals WHERE series = 'Porto' AND month = '2019-03-01'"
REVISED = {("Porto", "2019-03"): 280}


@pytest.fixture
def folder(tmp_path):
    return make_workspace(tmp_path / "it's a workspace")


def test_a_revision_is_kept_and_listed(folder):
    drop(folder, "arrivals.csv", arrivals("2019-03"))
    step_through(folder, "2019-04-20")
    drop(folder, "arrivals.csv", arrivals("2019-04", revised=REVISED))
    step_through(folder, "2019-05-20")

    assert query(folder, "SELECT series, month, old_value, new_value, known_at FROM revisions") == [
        ("Porto", date(2019, 3, 1), 274, 280, date(2019, 5, 20))
    ]
    assert value(folder, MARCH) == 280
    assert query(folder, "SELECT origin, is_current FROM editions") == [
        (date(2019, 3, 1), False),
        (date(2019, 4, 1), True),
    ]
    assert value(folder, "SELECT count(*) FROM forecast_history") == 24
    assert len(list((folder / "state" / "originals").iterdir())) == 2


@pytest.mark.parametrize("name", ["arrivals.csv", "arrivals_2019.csv"])
def test_a_publisher_may_revert_to_an_earlier_file(folder, name):
    for day, revised in (("2019-04-20", None), ("2019-04-21", REVISED), ("2019-04-22", None)):
        drop(folder, name, arrivals("2019-03", revised=revised))
        step_through(folder, day)

    assert query(folder, "SELECT old_value, new_value FROM revisions") == [(274, 280), (280, 274)]
    assert value(folder, MARCH) == 274


def test_the_same_figures_saved_again_make_no_edition(folder):
    drop(folder, "arrivals.csv", arrivals("2019-03"))
    step_through(folder, "2019-04-20")
    drop(folder, "arrivals.csv", arrivals("2019-03").replace(",", ";"))

    assert "Nothing new" in step_through(folder, "2019-04-21")
    assert value(folder, "SELECT count(*) FROM editions") == 1


def test_an_old_file_dropped_again_does_not_undo_a_revision(folder):
    drop(folder, "a.csv", arrivals("2019-03"))
    step_through(folder, "2019-04-20")
    drop(folder, "b.csv", arrivals("2019-04", revised=REVISED))
    step_through(folder, "2019-05-20")
    drop(folder, "a (1).csv", arrivals("2019-03"))
    step_through(folder, "2019-05-21")

    assert value(folder, MARCH) == 280
    assert query(folder, "SELECT status FROM loads") == [("accepted",), ("accepted",), ("duplicate",)]


@pytest.mark.parametrize("names", [("2019-04-15.csv", "2019-05-15.csv"), ("z.csv", "a.csv")])
def test_files_give_the_same_result_in_one_run_as_in_two(tmp_path, names):
    files = dict(zip(names, (arrivals("2019-03"), arrivals("2019-04", revised=REVISED)), strict=True))
    together, apart = make_workspace(tmp_path / "together"), make_workspace(tmp_path / "apart")
    # Only a date in the name can put right a file that comes in a later run.
    for name in sorted(files, reverse=True):
        drop(together, name, files[name])
        drop(apart, name, files[name])
        step_through(apart, "2019-06-01")
    step_through(together, "2019-06-01")

    assert forecasts(apart) == forecasts(together)
    for folder in (apart, together):
        assert query(folder, "SELECT old_value, new_value FROM revisions") == [(274, 280)]


def test_a_run_as_of_a_day_sees_neither_later_files_nor_later_months(folder):
    drop(folder, "2019-04-15.csv", arrivals("2019-03"))
    drop(folder, "2019-05-15.csv", arrivals("2019-04", revised=REVISED))
    step_through(folder, "2018-07-10")
    assert value(folder, "SELECT max(month) FROM actuals") == date(2018, 6, 1)
    assert value(folder, "SELECT min(month) FROM forecasts") == date(2018, 7, 1)

    step_through(folder, "2019-05-01")
    assert value(folder, MARCH) == 274


def test_a_withdrawn_load_stays_out_until_it_is_reinstated(folder):
    drop(folder, "a.csv", arrivals("2019-03"))
    step_through(folder, "2019-04-20")
    before = forecasts(folder)
    drop(folder, "b.csv", arrivals("2019-04", revised=REVISED))
    step_through(folder, "2019-05-20")

    assert main(["withdraw", "b.csv", "--workspace", str(folder)]) == 0
    assert forecasts(folder) == before
    assert query(folder, "FROM revisions") == []
    drop(folder, "b again.csv", arrivals("2019-04", revised=REVISED))
    step_through(folder, "2019-05-21")
    assert value(folder, MARCH) == 274

    assert main(["withdraw", "2", "--undo", "--workspace", str(folder)]) == 0
    assert value(folder, MARCH) == 280


def test_withdrawing_the_only_load_takes_its_forecasts_too(folder, capsys):
    drop(folder, "a.csv", arrivals("2019-03"))
    step_through(folder, "2019-04-20")

    assert main(["withdraw", "other.csv", "--workspace", str(folder)]) == 2
    assert "1  main  inbox/a.csv" in capsys.readouterr().err
    assert main(["withdraw", "inbox/a.csv", "--workspace", str(folder)]) == 0
    assert forecasts(folder) == []
    assert value(folder, "SELECT count(*) FROM forecast_history") == 12


def test_a_refused_file_is_listed_once_and_holds_up_no_other(folder):
    drop(folder, "a.csv", "<!DOCTYPE html><html><body>Sign in</body></html>")
    drop(folder, "b.csv", arrivals("2019-03"))
    for _ in range(2):
        with pytest.raises(RefusedFileError, match=r"inbox/a\.csv was refused"):
            step_through(folder, "2019-04-20")
    (folder / "inbox" / "a.csv").unlink()
    step_through(folder, "2019-04-20")

    assert query(folder, "SELECT file, status FROM loads") == [
        ("inbox/a.csv", "refused"),
        ("inbox/b.csv", "accepted"),
    ]


def test_a_changed_reading_replaces_the_old_one(folder):
    (folder / "inbox" / "a.csv").write_bytes(arrivals("2019-03").replace("Porto", "Köln").encode("cp850"))
    configuration = (folder / "guestcast.toml").read_text()
    for encoding in ("cp1252", "cp850"):
        (folder / "guestcast.toml").write_text(f'{configuration}encoding = "{encoding}"\n')
        step_through(folder, "2019-04-20")

    assert query(folder, "SELECT series FROM series") == [("Köln",), ("Lisbon",)]
    assert query(folder, "SELECT status FROM loads") == [("replaced",), ("accepted",)]


def test_changed_settings_and_a_retrain_are_something_new(folder):
    drop(folder, "a.csv", arrivals("2019-03"))
    step_through(folder, "2019-04-20")
    configuration = folder / "guestcast.toml"
    configuration.write_text(configuration.read_text().replace("horizon = 6", "horizon = 2"))
    step_through(folder, "2019-04-20")
    step_through(folder, "2019-04-20", retrain=True)

    assert query(folder, "SELECT horizon, decision FROM editions") == [
        (6, "retrain"),
        (2, "keep"),
        (2, "retrain"),
    ]


def test_a_renamed_source_is_not_counted_twice(folder):
    drop(folder, "a.csv", arrivals("2019-03"))
    step_through(folder, "2019-04-20")
    configuration = folder / "guestcast.toml"
    configuration.write_text(configuration.read_text().replace("sources.main", "sources.cities"))
    step_through(folder, "2019-04-20")

    for table in ("forecasts", "actuals", "series", "outlook"):
        assert query(folder, f"SELECT DISTINCT source FROM {table}") == [("cities",)]
    assert value(folder, "SELECT count(DISTINCT source) FROM forecast_history") == 2


def test_the_bridge_starts_from_the_official_edition(folder):
    for month in (3, 4, 5):
        drop(folder, "a.csv", arrivals(f"2019-0{month}"))
        step_through(folder, f"2019-0{month + 1}-20")
        if month == 3:
            assert main(["release", "--workspace", str(folder)]) == 0

    assert query(folder, "SELECT run_id FROM editions WHERE official") == [("run-000001",)]
    assert main(["release", "main", "--edition", "run-000009", "--workspace", str(folder)]) == 2


def test_a_later_release_revises_an_undated_history(folder):
    drop(folder, "history.csv", arrivals("2019-03"))
    step_through(folder, "2019-06-10")
    drop(folder, "arrivals_2019-04.csv", arrivals("2019-04", revised=REVISED))
    step_through(folder, "2019-06-20")

    assert value(folder, MARCH) == 280


def test_files_that_are_read_again_keep_their_order(folder):
    for name, revised in (("z.csv", None), ("a.csv", REVISED)):
        drop(folder, name, arrivals("2019-03", revised=revised))
        step_through(folder, "2019-04-20")
    with (folder / "guestcast.toml").open("a") as configuration:
        configuration.write("scale = 1.01\n")
    step_through(folder, "2019-04-20")

    assert query(folder, "SELECT old_value, new_value FROM revisions") == [(276.74, 282.8)]
    assert value(folder, MARCH) == 282.8


def test_figures_that_stop_being_provisional_are_something_new(folder):
    provisional = {("Porto", "2019-03"): "274 p", ("Lisbon", "2019-03"): "904 p"}
    for revised, flags in ((provisional, 2), (None, 0)):
        drop(folder, "a.csv", arrivals("2019-03", revised=revised))
        step_through(folder, "2019-04-20")
        assert value(folder, "SELECT count(flag) FROM actuals") == flags


def test_new_settings_name_the_loads_that_they_cannot_read_again(folder):
    for month in (2, 3, 4):
        (folder / "inbox" / "a.csv").write_bytes(
            arrivals(f"2019-0{month}").replace("Porto", "Köln").encode("cp850")
        )
        if month == 2:
            configuration = (folder / "guestcast.toml").read_text()
            (folder / "guestcast.toml").write_text(f'{configuration}encoding = "cp1252"\n')
        step_through(folder, "2019-05-20")
    (folder / "guestcast.toml").write_text(f'{configuration}encoding = "cp850"\n')

    assert "If that was wrong: guestcast withdraw 1 2\n" in step_through(folder, "2019-05-20")
    assert main(["withdraw", "1", "2", "--workspace", str(folder)]) == 0
    assert query(folder, "SELECT series FROM series") == [("Köln",), ("Lisbon",)]


def test_a_repeated_month_is_stored_once_and_outlives_the_load_that_brought_it(tmp_path):
    inbox, revised = Inbox(tmp_path), scaled(markets(), 1.02, "month == '2022-02'")
    assert inbox.load(a=markets("2024-11"), b=revised) is None
    with inbox.run() as run:
        assert run.db.execute(
            "SELECT load_id, count(*) FROM observations GROUP BY 1 ORDER BY 1"
        ).fetchall() == [
            (1, 235),
            (2, 10),
        ]
    inbox.follow("guestcast withdraw 1", "withdraw")
    assert inbox.figures() == as_figures(revised)
