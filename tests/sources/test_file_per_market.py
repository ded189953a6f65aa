"""A source whose markets come in files of their own, through the warehouse."""

from datetime import date

import pytest
from support.tables import MONTHS, panel, save
from support.workspaces import make_workspace

from guestcast.errors import RefusedFileError
from guestcast.pipeline.load import load_source
from guestcast.pipeline.run import started
from guestcast.warehouse.loads import loads_as_of
from guestcast.warehouse.observations import read_observations
from guestcast.workspace import Workspace

pytestmark = pytest.mark.slow

TODAY = date(2025, 1, 20)


def deliver(folder, name, values, header=("series", "month", "value")):
    rows = [[*key, value][-len(header) :] for key, value in values.items()]
    save(folder / "inbox" / name, [header, *rows])


def load(folder):
    """The figures now known, and what was said of the files."""
    with started(Workspace.at(folder), "run", TODAY) as run:
        load_source(run, "main")
        known = loads_as_of(run.db, "main")
        rows = read_observations(run.db, known, TODAY)
    figures = {(row.series, f"{row.month:%Y-%m}"): row.value for row in rows.itertuples()}
    return figures, {each.message for each in known} - {None}


def test_a_file_for_each_market_needs_no_setting_but_a_renamed_market_is_noticed(tmp_path):
    folder, markets = make_workspace(tmp_path), ["Brazil", "India"]
    for months in (MONTHS[:-1], MONTHS):
        for market in markets:
            deliver(folder, f"{market}.csv", panel([market], months))
        assert load(folder) == (panel(markets, months), set())
    deliver(folder, "India.csv", panel(["India"], name="Bharat"))
    with pytest.raises(RefusedFileError, match=r'aliases\."India" = "Bharat"'):
        load(folder)


@pytest.mark.parametrize("markets", [["Brazil"], ["Kenya"]], ids=["cut off", "the wrong file"])
def test_one_market_is_refused_where_the_markets_have_come_together(tmp_path, markets):
    folder = make_workspace(tmp_path)
    deliver(folder, "a.csv", panel(["Brazil", "Canada", "India"], MONTHS[:-1]))
    deliver(folder, "b.csv", panel(markets))
    with pytest.raises(RefusedFileError, match="of the 3 stored series are gone"):
        load(folder)


def test_a_market_named_only_by_its_file_does_not_overwrite_another(tmp_path):
    folder = make_workspace(tmp_path)
    for market in ("Brazil", "Canada"):
        deliver(folder, f"{market}_2024-12.csv", panel([market]), ("month", "value"))
    with pytest.raises(RefusedFileError, match=r'another market than Brazil_2024-12.csv.*\["file"\]'):
        load(folder)

    with (folder / "guestcast.toml").open("a") as settings:
        settings.write('series_columns = ["file"]\n')
    assert load(folder)[0] == panel(["Brazil", "Canada"])
