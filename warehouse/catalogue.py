"""The published tables: each is a query in marts/, with its comments in the TOML file beside it."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from guestcast.warehouse.database import Database

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Mart:
    """The definition of one published table."""

    name: str
    query: str
    description: str
    comments: dict[str, str]
    # Whether each edition adds rows under its run_id that never change, so that only those need publishing.
    only_grows: bool = False

    def columns(self, db: Database) -> list[tuple[str, str, str]]:
        """Return each column's name, type and comment."""
        described = db.execute(f"DESCRIBE {self.query}").fetchall()
        return [(name, kind, self.comments[name]) for name, kind, *_ in described]


def read_marts() -> list[Mart]:
    """Return every published table's definition, in order of name."""
    common = tomllib.loads((FOLDER / "columns.toml").read_text(encoding="utf-8"))
    marts = []
    for query in sorted((FOLDER / "marts").glob("*.sql")):
        about = tomllib.loads(query.with_suffix(".toml").read_text(encoding="utf-8"))
        comments = common | about.get("columns", {})
        sql, only_grows = read_query(query.stem), about.get("only_grows", False)
        marts.append(Mart(query.stem, sql, about["description"], comments, only_grows))
    return marts


def read_query(name: str) -> str:
    """Return the SQL of a file in marts/, in which `{periods}` stands for the query of that name."""
    sql = (FOLDER / "marts" / f"{name}.sql").read_text(encoding="utf-8")
    return re.sub(r"\{([\w/]+)\}", lambda other: f"({read_query(other[1])})", sql)
