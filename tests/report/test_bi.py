import re
from pathlib import Path

import pyarrow.parquet as parquet
import pytest
from support.workspaces import query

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
    assert {measure for measure, leaves, _ in rows if leaves is None} == {"occupancy", "adr", "revpar"}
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
