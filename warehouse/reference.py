"""The table reference in the docs, made from the comments that the published tables carry."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from guestcast.warehouse.catalogue import Mart, read_marts
from guestcast.warehouse.database import Database
from guestcast.warehouse.schema import opened
from guestcast.workspace import Workspace

COMMAND = "python -m guestcast.warehouse.reference docs/tables.md"
INTRODUCTION = f"""# Tables

These are in `published/guestcast.duckdb`, and each is a file in `published/parquet/` too.
[BI tools](bi.md) says how to connect and where to start.

This page is made from the comments in `warehouse/marts/` and `warehouse/columns.toml`, by
`{COMMAND}`."""


def table_reference() -> str:
    """Return the Markdown of docs/tables.md."""
    marts = read_marts()
    # The types come from the queries, which need an empty warehouse to be bound in.
    with TemporaryDirectory() as folder, opened(Workspace(Path(folder))) as db:
        sections = [_section(mart, db) for mart in marts]
    index = _table(
        ["Table", "Rows"], [[f"[`{mart.name}`](#{mart.name})", mart.description] for mart in marts]
    )
    return "\n\n".join([INTRODUCTION, index, *sections]) + "\n"


def _section(mart: Mart, db: Database) -> str:
    columns = [[f"`{name}`", kind, comment] for name, kind, comment in mart.columns(db)]
    return f"## {mart.name}\n\n{mart.description}\n\n{_table(['Column', 'Type', 'Meaning'], columns)}"


def _table(headings: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows])


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(table_reference(), encoding="utf-8", newline="\n")
