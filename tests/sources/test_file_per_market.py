"""A source whose markets come in files of their own, through the warehouse."""

import pytest
from support.tables import MONTHS, panel, save
from support.workspaces import make_workspace, query, step_through

from guestcast.errors import RefusedFileError

pytestmark = pytest.mark.slow

ACTUALS = "SELECT series, strftime(month, '%Y-%m'), value FROM actuals WHERE series != 'Total'"


def deliver(folder, name, values, header=("series", "month", "value")):
    rows = [[*key, value][-len(header) :] for key, value in values.items()]
    save(folder / "inbox" / name, [header, *rows])


def actuals(folder):
    return {(series, month): value for series, month, value in query(folder, ACTUALS)}


def test_a_file_for_each_market_needs_no_setting_but_a_renamed_market_is_noticed(tmp_path):
    folder, markets = make_workspace(tmp_path), ["Brazil", "Canada", "India"]
    for months in (MONTHS[:-1], MONTHS):
        for market in markets:
            deliver(folder, f"{market}.csv", panel([market], months))
        step_through(folder, "2025-01-20")
    assert actuals(folder) == panel(markets)
    assert query(folder, "SELECT message FROM loads WHERE message LIKE '%No longer%'") == []

    deliver(folder, "India.csv", panel(["India"], name="Bharat"))
    with pytest.raises(RefusedFileError, match=r'aliases\."India" = "Bharat"'):
        step_through(folder, "2025-01-20")


@pytest.mark.parametrize("markets", [["Brazil"], ["Kenya"]], ids=["cut off", "the wrong file"])
def test_one_market_is_refused_where_the_markets_have_come_together(tmp_path, markets):
    folder = make_workspace(tmp_path)
    deliver(folder, "a.csv", panel(["Brazil", "Canada", "India"], MONTHS[:-1]))
    deliver(folder, "b.csv", panel(markets))
    with pytest.raises(RefusedFileError, match="of the 3 stored series are gone"):
        step_through(folder, "2025-01-20")


def test_a_market_named_only_by_its_file_does_not_overwrite_another(tmp_path):
    folder = make_workspace(tmp_path)
    for market in ("Brazil", "Canada"):
        deliver(folder, f"{market}_2024-12.csv", panel([market]), ("month", "value"))
    with pytest.raises(RefusedFileError, match=r'another market than Brazil_2024-12.csv.*\["file"\]'):
        step_through(folder, "2025-01-20")

    with (folder / "guestcast.toml").open("a") as settings:
        settings.write('series_columns = ["file"]\n')
    step_through(folder, "2025-01-20")
    assert actuals(folder) == panel(["Brazil", "Canada"])
