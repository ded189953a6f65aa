"""Monthly values in vintages, and the one reader of what was known on a day."""

import json
from collections.abc import Sequence
from datetime import date

import pandas as pd

from guestcast.contracts import OBSERVATION_COLUMNS, Panel
from guestcast.warehouse.database import Database, append, frame, records
from guestcast.warehouse.loads import Load, ids_of

# The newest vintage of each month that had finished by $as_of. $load_ids runs from the source's first on.
KNOWN = """
SELECT series, measure, month, arg_max_null(value, vintage) AS value, arg_max_null(flag, vintage) AS flag
FROM changes
JOIN unnest($load_ids::INTEGER[]) WITH ORDINALITY AS known (load_id, vintage) USING (load_id)
WHERE month < date_trunc('month', $as_of::DATE)
GROUP BY series, measure, month
"""

NEW_CHANGES = f"""
INSERT INTO changes BY NAME
WITH offered AS (
    SELECT *, 0 AS vintage FROM ({KNOWN})
    UNION ALL BY NAME
    FROM observations
    JOIN unnest($later_ids::INTEGER[]) WITH ORDINALITY AS later (load_id, vintage) USING (load_id)
)
SELECT * EXCLUDE (vintage)
FROM offered
QUALIFY vintage > 0 AND (value, flag) IS DISTINCT FROM
    lag((value, flag)) OVER (PARTITION BY series, measure, month ORDER BY vintage)
"""


def save_panel(db: Database, load_id: int, panel: Panel) -> None:
    save_observations(db, load_id, panel.observations)
    # Kept even without dimensions: the order of a file's series says which subtotal heads which parts.
    described = (
        panel.observations[["series"]].drop_duplicates() if panel.dimensions is None else panel.dimensions
    )
    db.execute(
        "UPDATE loads SET dimensions = ? WHERE load_id = ?", [described.to_json(orient="records"), load_id]
    )


def save_observations(db: Database, load_id: int, observations: pd.DataFrame) -> None:
    append(db, "observations", observations[OBSERVATION_COLUMNS], load_id=load_id)


def replace_totals(db: Database, load_id: int, totals: pd.DataFrame) -> None:
    """An export's monthly totals rest on the exports before it, and are derived again when those change."""
    db.execute("DELETE FROM observations WHERE load_id = ?", [load_id])
    save_observations(db, load_id, totals)


def derive_changes(db: Database, earlier: Sequence[Load], later: Sequence[Load]) -> None:
    """Find what each of the later loads changes, given that the earlier ones are as they were."""
    db.execute("DELETE FROM changes WHERE load_id IN ?", [ids_of(later)])
    db.execute(NEW_CHANGES, _parameters(earlier, date.max) | {"later_ids": ids_of(later)})


def read_observations(db: Database, loads: Sequence[Load], as_of: date) -> pd.DataFrame:
    return frame(db, f"{KNOWN} ORDER BY series, measure, month", _parameters(loads, as_of))


def read_panel(db: Database, loads: Sequence[Load], as_of: date) -> Panel:
    observations, dimensions = read_observations(db, loads, as_of), _read_dimensions(db, loads)
    position = observations.series.map(pd.Series(dimensions.index, index=dimensions.series))
    observations = observations.iloc[position.argsort(kind="stable")].reset_index(drop=True)
    dimensions = dimensions[dimensions.series.isin(observations.series.unique())].reset_index(drop=True)
    return Panel(observations, dimensions if len(dimensions.columns) > 1 else None)


def series_by_file(db: Database, loads: Sequence[Load]) -> pd.DataFrame:
    """The series that have come together in a file. Of files that list the same ones, the newest stands."""
    return frame(
        db,
        "SELECT arg_max(file, vintage) AS file, unnest(dimensions->>'$[*].series') AS series "
        "FROM vintages WHERE load_id IN ?::INTEGER[] GROUP BY dimensions",
        [ids_of(loads)],
    )


def panel_digest(db: Database, loads: Sequence[Load], as_of: date) -> str | None:
    """Tells one state of the data from another without handing it to Python. None where there is no value."""
    # Hashed twice and summed: DuckDB joins the last column on by XOR, so like changes to it could cancel.
    query = f"SELECT count(value), sum(hash(hash(series, measure, month, value, flag))) FROM ({KNOWN})"
    ((values, digest),) = db.execute(query, _parameters(loads, as_of)).fetchall()
    return f"{digest:016x}" if values else None


def _parameters(loads: Sequence[Load], as_of: date) -> dict[str, object]:
    return {"load_ids": ids_of(loads), "as_of": as_of}


def _read_dimensions(db: Database, loads: Sequence[Load]) -> pd.DataFrame:
    """Each series as its newest file describes it, in the order of the fullest file."""
    newest_first = records(
        db,
        "SELECT dimensions FROM vintages WHERE load_id IN ? GROUP BY dimensions ORDER BY max(vintage) DESC",
        [ids_of(loads)],
    )
    files = [pd.DataFrame(json.loads(row["dimensions"]), dtype="str") for row in newest_first]
    order = pd.concat(sorted(files, key=len, reverse=True)).series.unique()
    return pd.concat(files).drop_duplicates("series").set_index("series").loc[order].reset_index()
