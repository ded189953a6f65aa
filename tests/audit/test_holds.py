"""A held file, and each thing that its message tells people to do."""

from datetime import date, timedelta

import pytest
from support.inboxes import TODAY, Inbox, advised, as_figures, markets, scaled
from support.workspaces import drop, forecasts, query, value

from guestcast.cli.main import main
from guestcast.demo.hotel import simulate_hotel
from guestcast.errors import UsageError
from guestcast.pipeline.edition import refresh
from guestcast.pipeline.load import load_source
from guestcast.pipeline.monitor import watch_source
from guestcast.pipeline.run import conclude, started
from guestcast.pipeline.vintages import read_data
from guestcast.workspace import Workspace

pytestmark = pytest.mark.slow

HISTORY, NEXT = markets("2024-11"), markets()
REBASED = scaled(NEXT, 1.5)
THOUSANDS = scaled(markets(first="2024-01"), 0.001)


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    inbox = Inbox(tmp_path_factory.mktemp("loaded"))
    assert inbox.load(a=HISTORY) is None
    return inbox.folder


def test_a_hold_fails_each_run_and_alerts_until_it_is_accepted(tmp_path):
    folder = Inbox(tmp_path).folder

    def run():
        with started(Workspace.at(folder), "run", TODAY) as run:
            with run.noting_failure("main"):
                load_source(run, "main")
            refresh(run, "main")
            watch_source(run, "main")
            conclude(run)

    drop(folder, "a.csv", HISTORY.to_csv(index=False))
    run()
    before = forecasts(folder)
    drop(folder, "b.csv", REBASED.to_csv(index=False))
    run()
    run()
    assert forecasts(folder) == before
    assert query(folder, "SELECT run_id, last_run_id FROM loads WHERE status = 'held'") == [
        ("run-000002", "run-000003")
    ]
    failed = "SELECT column_name FROM checks WHERE suite = 'audit' AND NOT passed"
    assert ("month_restated_percent",) in query(folder, failed)
    alert = "FROM alerts WHERE rule = 'failed_source'"
    assert "`guestcast accept 2`" in value(folder, f"SELECT message {alert} AND status = 'open'")

    assert main(["accept", "b.csv", "--workspace", str(folder)]) == 0
    assert (
        value(folder, "SELECT value FROM actuals WHERE series = 'Brazil' AND month = '2021-01-01'") == 90_039
    )
    assert value(folder, f"SELECT status {alert}") == "resolved"
    assert value(folder, "SELECT failure FROM sources") is None
    assert main(["accept", "b.csv", "--workspace", str(folder)]) == 2


def test_a_held_file_gives_way_to_a_corrected_one(inbox):
    assert inbox.load(b=REBASED)
    assert inbox.load(b=NEXT) is None
    assert (inbox.figures(), inbox.statuses()) == (as_figures(NEXT), ["accepted", "replaced", "accepted"])


def test_a_held_file_that_is_removed_stops_nothing_and_can_still_be_accepted(inbox):
    message = inbox.load(b=REBASED)
    inbox.remove("b.csv")
    assert inbox.load() is None
    assert (inbox.figures(), inbox.statuses()) == (as_figures(HISTORY), ["accepted", "removed"])
    inbox.follow(message, "accept")
    assert inbox.figures() == as_figures(REBASED)


def test_a_held_file_that_is_withdrawn_may_stay_and_is_held_again_when_that_is_undone(inbox):
    inbox.follow(inbox.load(b=REBASED), "withdraw")
    assert inbox.load() is None
    assert main(["withdraw", "2", "--undo", "--workspace", str(inbox.folder)]) == 0
    assert (inbox.figures(), inbox.statuses()) == (as_figures(HISTORY), ["accepted", "held"])


def test_accepting_a_rebased_file_releases_its_successors(inbox):
    message = inbox.load(b=scaled(HISTORY, 1.5), c=REBASED)
    assert message.count("was held") == 2
    inbox.follow(message, "accept")
    assert inbox.figures() == as_figures(REBASED)


def test_withdrawing_the_wrong_file_releases_the_right_one(tmp_path):
    inbox = Inbox(tmp_path)
    assert "b.csv was held" in inbox.load(a=scaled(HISTORY, 1.5), b=NEXT)
    inbox.follow("guestcast withdraw 1", "withdraw")
    assert inbox.figures() == as_figures(NEXT)


@pytest.mark.parametrize("day", ["2025-01-10", "2025-01-08"])
def test_of_two_files_of_one_month_the_stranger_is_held(tmp_path, day):
    inbox, newest = Inbox(tmp_path), markets(first="2024-12")
    inbox.load(**{"north_2024-12-10": HISTORY})
    assert f"east_{day}.csv was held" in inbox.load(
        **{f"east_{day}": scaled(newest, 0.6), "north_2025-01-10": newest}
    )
    assert inbox.figures() == as_figures(NEXT)


def test_scale_applies_from_the_file_that_needed_it_whatever_is_set_later(inbox):
    lines = advised(inbox.load(b=THOUSANDS))
    assert lines == ["scale = 1000"]
    for more in ([], ['encoding = "cp1252"']):
        inbox.set(*lines, *more)
        assert inbox.load() is None
        assert "a.csv stays as it was read" in inbox.told
        assert inbox.figures() == pytest.approx(as_figures(NEXT))


def test_scale_set_ahead_of_its_file_changes_nothing_that_is_stored(inbox):
    inbox.set("scale = 1000")
    assert "a.csv was held. The new settings change 235 of the figures" in inbox.load()
    assert inbox.figures() == as_figures(HISTORY)
    assert inbox.load(b=THOUSANDS) is None
    assert inbox.figures() == pytest.approx(as_figures(NEXT))


@pytest.mark.parametrize(("command", "factor"), [("accept", 1000), ("withdraw", 1)])
def test_one_command_settles_all_the_files_that_a_setting_would_change(inbox, command, factor):
    inbox.load(b=markets(first="2024-12"))
    inbox.set("scale = 1000")
    inbox.follow(inbox.load(), command)
    assert inbox.load() is None
    assert inbox.figures() == as_figures(scaled(NEXT, factor))


def test_a_setting_that_is_taken_back_ends_its_hold(inbox):
    inbox.set("scale = 1000")
    assert inbox.load()
    inbox.set()
    assert (inbox.load(), inbox.figures()) == (None, as_figures(HISTORY))


def test_a_setting_for_a_new_layout_spares_the_files_that_it_cannot_read(inbox):
    inbox.set('value_columns = ["Visitors"]')
    assert "a.csv was refused" in inbox.load()
    assert inbox.load(b=NEXT.rename(columns={"value": "Visitors"})) is None
    assert inbox.load() is None
    assert inbox.figures() == as_figures(NEXT)


def test_an_encoding_for_a_new_file_spares_the_names_in_the_old(tmp_path):
    inbox, rows = Inbox(tmp_path), NEXT.replace("Nepal", "Népal")
    inbox.load(a=rows[rows.month < "2024-12"])
    (inbox.folder / "inbox" / "b.csv").write_bytes(
        rows[rows.month == "2024-12"].to_csv(index=False).encode("cp1252")
    )
    inbox.set('encoding = "cp1252"')
    assert (inbox.load(), inbox.figures()) == (None, as_figures(rows))


def test_a_filter_applies_to_the_stored_files_too(inbox):
    inbox.set('drop.series = "Nepal"')
    assert inbox.load(b=NEXT) is None
    assert inbox.figures() == as_figures(NEXT[NEXT.series != "Nepal"])


def test_the_advised_alias_makes_one_history(inbox):
    inbox.set(*advised(inbox.load(b=markets(first="2024-01").replace("India", "Bharat"))))
    assert inbox.load() is None
    assert inbox.figures() == as_figures(NEXT.replace("India", "Bharat"))


def test_a_change_of_case_is_no_new_market_and_a_rejected_figure_replaces_none(inbox):
    rows = NEXT.assign(series=NEXT.series.str.upper(), value=NEXT.value.astype(object))
    rows.loc[0, "value"] = "oops"
    assert (inbox.load(b=rows), inbox.figures()) == (None, as_figures(NEXT))


def test_files_by_region_need_partial_files(tmp_path):
    inbox = Inbox(tmp_path)
    assert "add partial_files = true" in inbox.load(
        west=markets(names=["Brazil", "Canada"]), east=markets(names=["India", "Kenya", "Nepal"])
    )
    inbox.set("partial_files = true")
    assert (inbox.load(), inbox.figures()) == (None, as_figures(NEXT))


def test_a_file_for_each_market_needs_no_setting_but_a_renamed_one_is_held(tmp_path):
    inbox, names = Inbox(tmp_path), ["India", "Kenya"]
    for last in ("2024-11", "2024-12"):
        assert inbox.load(**{name: markets(last, names=[name]) for name in names}) is None
    assert inbox.figures() == as_figures(markets(names=names))
    message = inbox.load(India=markets(names=["India"]).assign(series="Bharat"))
    assert advised(message) == ['aliases."India" = "Bharat"']


def test_a_file_for_each_measure_needs_no_setting_but_a_renamed_one_is_held(inbox):
    assert "Its visits may be the stored arrivals" in inbox.load(b=NEXT.assign(measure="visits"))
    assert inbox.load(b=scaled(NEXT, 3.1).assign(measure="nights"), c=NEXT) is None


def test_a_market_named_only_by_its_file_does_not_overwrite_another(tmp_path):
    inbox, names = Inbox(tmp_path), ["Brazil", "Canada"]
    inbox.set(*advised(inbox.load(**{name: markets(names=[name])[["month", "value"]] for name in names})))
    assert (inbox.load(), inbox.figures()) == (None, as_figures(markets(names=names)))


def test_a_title_that_newly_says_thousands_is_held_until_scale_is_set(inbox):
    message = inbox.load(b="Arrivals (in thousands)\n\n" + THOUSANDS.to_csv(index=False))
    assert "thousand persons" in message
    inbox.set(*advised(message))
    assert inbox.load() is None
    assert inbox.figures() == pytest.approx(as_figures(NEXT))
    assert inbox.data()[0].measures["arrivals"].multiplier == 1


def test_a_surprise_is_news_under_the_usual_title_and_another_table_under_a_new_one(tmp_path):
    def titled(title, rows):
        return f"{title}\n\n" + rows.rename(columns={"series": "country"}).to_csv(index=False)

    inbox, december = Inbox(tmp_path), NEXT[NEXT.month == "2024-12"]
    inbox.load(a=titled("Arrivals in Kestria, October 2024", NEXT[NEXT.month < "2024-11"]))
    assert inbox.load(b=titled("Table 1. Visitors to Kestria", NEXT[NEXT.month == "2024-11"])) is None
    fewer = scaled(december, 0.6).round()
    assert 'No earlier file was headed "arrivals in ruritania"' in inbox.load(
        c=titled("Arrivals in Ruritania", fewer)
    )
    assert inbox.load(c=titled("Arrivals in Kestria, December 2024 (provisional)", fewer)) is None
    assert as_figures(fewer).items() < inbox.figures().items()


def test_the_same_markets_under_another_label_are_held_until_the_label_names_them(tmp_path):
    inbox, rows = Inbox(tmp_path), NEXT.rename(columns={"series": "country"})
    inbox.load(a=rows[rows.month < "2024-12"].assign(purpose="Holiday"))
    message = inbox.load(b=scaled(rows[rows.month == "2024-12"], 0.3).assign(purpose="Business"))
    assert '"purpose" was "holiday", and is "business" in this file. To load both, add that column' in message
    inbox.set('series_columns = ["country", "purpose"]', "partial_files = true")
    assert inbox.load() is None
    assert {("Nepal / Holiday", "2024-11"), ("Nepal / Business", "2024-12")} < inbox.figures().keys()
    assert ("Nepal", "2024-11") not in inbox.figures()


def test_a_corrected_grouping_is_a_change(tmp_path):
    inbox = Inbox(tmp_path)
    for west in (["Brazil"], ["Brazil", "Canada"]):
        region = NEXT.series.isin(west).map({True: "West", False: "East"})
        inbox.load(a=NEXT.rename(columns={"series": "country"}).assign(region=region))
    assert inbox.data()[0].dimensions.set_index("series").region["Canada"] == "West"


def test_a_date_in_the_future_hides_nothing(inbox):
    assert inbox.load(**{f"arrivals_{date.today().year + 1}-03-01": NEXT}) is None
    assert inbox.figures() == as_figures(NEXT)


def test_a_clock_that_ran_ahead_or_a_run_as_of_the_past_misplaces_no_file(inbox, monkeypatch):
    ahead = date.today() + timedelta(days=1000)
    with monkeypatch.context() as patch:
        patch.setattr(Workspace, "today", lambda _: ahead)
        inbox.load(ahead, b=NEXT)
    inbox.load(date(2023, 1, 1), c=scaled(NEXT, 1.01))
    with inbox.run(date.today()) as run:
        assert as_figures(read_data(run.db, "main", "arrivals", run.as_of).observations) == as_figures(
            scaled(NEXT, 1.01)
        )


def test_a_schedule_may_revise_the_months_ahead(tmp_path):
    inbox = Inbox(tmp_path)
    inbox.set("known_in_advance = true")
    assert inbox.load(**{"seats_2024-06-10": NEXT}) is None
    assert inbox.load(**{"seats_2024-09-10": scaled(NEXT, 0.3, "month >= '2024-06'")}) is None
    assert "was held" in inbox.load(**{"seats_2024-10-10": scaled(NEXT, 0.3)})


BY_HOW_MUCH = 'type = "expect_column_values_to_be_between", column = "change_on_year", max_value = 0.5'


@pytest.mark.parametrize(
    ("expectation", "found"),
    [
        (f'{BY_HOW_MUCH}, where.series = "Kenya"', "in one row, such as Kenya in 2024-12"),
        (f'{BY_HOW_MUCH}, where.series = "India"', None),
        ('type = "expect_table_row_count_to_be_between", min_value = 241', "(min_value = 241), with 240."),
        ('type = "expect_column_mean_to_be_between", column = "change", max_value = 0', None),
        (
            'type = "expect_column_distinct_values_to_contain_set", column = "series", value_set = ["Peru"]',
            "Peru",
        ),
    ],
)
def test_users_own_expectations_hold_a_file(inbox, expectation, found):
    inbox.set(f"expectations = [{{ {expectation} }}]")
    message = inbox.load(b=scaled(NEXT, 2, "series == 'Kenya' and month == '2024-12'"))
    assert message is None if found is None else found in message
    inbox.set()
    assert inbox.load() is None


def test_an_expectation_judges_a_first_file_by_its_chosen_rows_alone(tmp_path):
    inbox = Inbox(tmp_path)
    inbox.set(
        'expectations = [{ type = "expect_column_distinct_values_to_contain_set", column = "series", '
        'value_set = ["Nepal"], where.series = "India" }]'
    )
    assert "It fails your expectation" in inbox.load(a=HISTORY)


@pytest.mark.parametrize(
    ("expectation", "mistake"),
    [
        (f'{BY_HOW_MUCH}, row_condition = "value > 1"', "row_condition"),
        (BY_HOW_MUCH.replace("change_on_year", "series"), "not a column that fits here; choose from value,"),
        ('type = "expect_column_values_to_be_in_set", column = "series"', "needs value_set"),
        ('type = "unexpected_rows_expectation"', "expect_column_values_to_be_between"),
    ],
)
def test_a_mistaken_expectation_is_named_before_anything_is_read(tmp_path, expectation, mistake):
    inbox = Inbox(tmp_path)
    inbox.set(f"expectations = [{{ {expectation} }}]")
    with pytest.raises(UsageError, match=mistake):
        inbox.load()


def live_ids(rows):
    return set(rows.booking_id[rows.status != "cancelled"].astype(str))


@pytest.fixture(scope="module")
def exports():
    return [simulate_hotel(3, day, rooms=12) for day in (date(2023, 6, 1), date(2023, 7, 1))]


def test_an_export_of_changes_needs_changes_only(tmp_path, exports):
    inbox, (earlier, later) = Inbox(tmp_path, "bookings"), exports
    changes = later[
        ~(later.booking_id.astype(str) + later.status).isin(earlier.booking_id.astype(str) + earlier.status)
    ]
    assert "add changes_only = true" in inbox.load(**{"2023-06-01": earlier, "2023-07-01": changes})
    assert live_ids(inbox.data()[0].bookings) == live_ids(earlier)
    inbox.set("changes_only = true")
    assert inbox.load(**{"2023-07-02": changes[:0]}) is None
    assert "2023-07-02.csv lists no changes." in inbox.told
    assert live_ids(inbox.data()[0].bookings) == live_ids(later)


@pytest.mark.parametrize("day", ["2023-07-01", "2023-06-30"], ids=["of the same day", "that arrives late"])
def test_a_second_page_needs_partial_files(tmp_path, exports, day):
    inbox, rows = Inbox(tmp_path, "bookings"), exports[0]
    inbox.load(**{"page1_2023-07-01": rows[::2]})
    assert "add partial_files = true" in inbox.load(**{f"page2_{day}": rows[1::2]})
    inbox.set("partial_files = true")
    assert inbox.load() is None
    assert live_ids(inbox.data()[0].bookings) == live_ids(rows)


def test_a_date_that_is_stated_for_a_new_export_leaves_the_old_one_its_own(tmp_path, exports):
    inbox = Inbox(tmp_path, "bookings")
    inbox.load(a=exports[0])
    inbox.set("exported_on = 2023-07-01")
    assert inbox.load(b=exports[1]) is None
    assert inbox.statuses() == ["accepted", "skipped", "accepted"]


def test_a_renamed_hotel_is_not_counted_twice(tmp_path, exports):
    inbox, (earlier, later) = Inbox(tmp_path, "bookings"), exports
    inbox.set(*advised(inbox.load(**{"2023-06-01": earlier, "2023-07-01": later.assign(property="Quay")})))
    assert inbox.load() is None
    book = inbox.data()[0].bookings
    assert (set(book.property), live_ids(book)) == ({"Harbour Hotel"}, live_ids(later))


def test_an_expectation_on_bookings_quotes_no_cell(tmp_path, exports):
    inbox, rows = Inbox(tmp_path, "bookings"), exports[0].copy()
    rows.loc[7, "segment"] = "Zelda Quill"
    known = list(exports[0].segment.unique())
    inbox.set(
        'expectations = [{ type = "expect_column_values_to_be_in_set", '
        f'column = "segment", value_set = {known} }}]'
    )
    message = inbox.load(**{"2023-06-01": rows})
    assert "in one row." in message
    assert "Zelda" not in message
