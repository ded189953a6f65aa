import re
import shutil
import zipfile
from pathlib import Path

import duckdb
import pyarrow.parquet as parquet
import pytest
import yaml
from sqlalchemy import make_url
from support.workspaces import arrivals, drop, make_workspace, query, step_through

from guestcast.cli.main import main
from guestcast.warehouse.catalogue import read_marts
from guestcast.warehouse.reference import COMMAND, table_reference

DOCS = Path(__file__).parents[2] / "docs"
EXAMPLES = dict(re.findall(r"### (.+)\n\n```sql\n([^`]+)```", (DOCS / "bi.md").read_text(encoding="utf-8")))


def test_the_table_reference_is_current():
    assert (DOCS / "tables.md").read_text(encoding="utf-8") == table_reference(), f"Run: {COMMAND}"


def test_every_published_table_and_column_has_a_comment(awkward):
    tables = dict(query(awkward, "SELECT table_name, comment FROM duckdb_tables()"))
    columns = query(
        awkward, "SELECT table_name, column_name, comment FROM duckdb_columns() WHERE NOT internal"
    )
    assert set(tables) == {table for table, _, _ in columns} == {mart.name for mart in read_marts()}
    assert [name for name, comment in tables.items() if not comment] == []
    assert [(table, column) for table, column, comment in columns if not comment] == []


def test_parquet_files_hold_the_same_rows_in_types_that_any_tool_reads(awkward):
    plain = {"string", "double", "int32", "int64", "bool", "date32[day]", "timestamp[us]"}
    for mart in read_marts():
        table = parquet.read_table(awkward / "published" / "parquet" / f"{mart.name}.parquet")
        assert set(map(str, table.schema.types)) <= plain, mart.name
        assert [(len(table),)] == query(awkward, f"SELECT count(*) FROM {mart.name}")


@pytest.mark.slow
@pytest.mark.parametrize("title", EXAMPLES)
def test_each_example_query_finds_rows_in_the_demo(demo_workspace, title):
    assert query(demo_workspace, EXAMPLES[title])


def test_no_example_is_overlooked():
    assert len(EXAMPLES) == (DOCS / "bi.md").read_text(encoding="utf-8").count("```sql") > 0


@pytest.mark.slow
def test_the_leaves_sum_to_the_total_and_ratios_have_none(demo_workspace):
    sums = """
        SELECT measure, sum(leaf_value), sum(value) FILTER (series IN ('Total', 'Harbour Hotel'))
        FROM outlook
        GROUP BY source, measure, month
    """
    rows = query(demo_workspace, sums)
    ratios = {"occupancy", "adr", "revpar", "length_of_stay", "spending_per_night", "spending_per_visitor"}
    assert {measure for measure, leaves, _ in rows if leaves is None} == ratios
    summed = [(leaves, total) for _, leaves, total in rows if leaves is not None]
    assert [leaves for leaves, _ in summed] == pytest.approx([total for _, total in summed], rel=1e-5)


@pytest.mark.slow
def test_the_example_for_occupancy_agrees_with_the_published_years(demo_workspace):
    example = {
        str(year): share
        for _, year, share in query(demo_workspace, EXAMPLES["Occupancy by year, from its parts"])
    }
    years = "SELECT period, forecast FROM periods WHERE measure = 'occupancy' AND period_kind = 'year'"
    published = dict(query(demo_workspace, years))
    assert len(published) >= 2
    assert published == pytest.approx({year: example[year] for year in published})


@pytest.mark.slow
def test_the_live_database_follows_runs_on_a_connection_that_stays_open(tmp_path, capsys):
    folder = make_workspace(tmp_path / "made here")
    drop(folder, "a.csv", arrivals("2019-03"))
    step_through(folder, "2019-04-10")
    assert (
        main(["bi", "--workspace", str(folder), "--mounted-at", str(tmp_path / "it's moved/published")]) == 0
    )
    folder = folder.rename(tmp_path / "it's moved")
    address = make_url(re.search(r"duckdb:.*", capsys.readouterr().out)[0])

    with duckdb.connect(address.database, config=dict(address.query)) as pooled:
        latest = "SELECT max(month)::VARCHAR, count(*) FROM facts WHERE NOT is_forecast"
        assert pooled.sql(latest).fetchall() == [("2019-03-01", 102)]
        drop(folder, "a.csv", arrivals("2019-04"))
        step_through(folder, "2019-05-10")
        assert pooled.sql(latest).fetchall() == [("2019-04-01", 104)]
        assert {name for (name,) in pooled.sql("SHOW TABLES").fetchall()} == {
            mart.name for mart in read_marts()
        }


@pytest.mark.slow
def test_each_chart_of_the_dashboard_finds_rows_in_the_demo(demo_workspace, tmp_path):
    folder = shutil.copytree(demo_workspace, tmp_path / "copy")
    assert main(["bi", "--workspace", str(folder)]) == 0
    with zipfile.ZipFile(folder / "published" / "superset.zip") as bundle:
        files = [yaml.safe_load(bundle.read(name)) for name in bundle.namelist()]
    tables = {file["uuid"]: file["table_name"] for file in files if "table_name" in file}
    charts = {file["uuid"]: file for file in files if "slice_name" in file}
    (dashboard,) = (file for file in files if "position" in file)
    placed = [node for name, node in dashboard["position"].items() if name.startswith("CHART")]
    selectors = dashboard["metadata"]["native_filter_configuration"]
    assert [each["defaultDataMask"]["filterState"]["value"] for each in selectors][-2:] == [
        ["Harbour Hotel"],
        ["room_nights"],
    ]
    assert {node["meta"]["uuid"] for node in placed} == set(charts)
    for chart in charts.values():
        params = chart["params"]
        groups = (
            [params["x_axis"], *params.get("groupby", [])] if params["metrics"] else params["all_columns"]
        )
        shown = ", ".join(groups + [metric["sqlExpression"] for metric in params["metrics"]])
        where = " AND ".join(
            f"{each['subject']} = '{each['comparator']}'" for each in params["adhoc_filters"]
        )
        rows = query(
            folder, f"SELECT {shown} FROM {tables[chart['dataset_uuid']]} WHERE {where} GROUP BY ALL"
        )
        assert rows or chart["slice_name"].startswith("Open alerts"), chart["slice_name"]
