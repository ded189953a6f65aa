"""Monthly values in vintages, and the one reader of what was known on a day."""

import json
from collections.abc import Sequence
from datetime import date

import pandas as pd

from guestcast.contracts import OBSERVATION_COLUMNS, Panel
from guestcast.warehouse.database import Database, append, records
from guestcast.warehouse.loads import Load

# The newest vintage of each finished month. $load_ids runs from oldest to newest.
KNOWN = """
WITH known AS (FROM unnest($load_ids::INTEGER[]) WITH ORDINALITY AS loads (load_id, vintage))
SELECT series, measure, month, arg_max_null(value, vintage) AS value, arg_max_null(flag, vintage) AS flag
FROM observations
JOIN known USING (load_id)
WHERE month < date_trunc('month', $as_of::DATE)
GROUP BY series, measure, month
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


def read_observations(db: Database, loads: Sequence[Load], as_of: date) -> pd.DataFrame:
    known = db.execute(f"{KNOWN} ORDER BY series, measure, month", _parameters(loads, as_of)).df()
    return known.astype({"series": "str", "measure": "str", "flag": "str"})


def read_panel(db: Database, loads: Sequence[Load], as_of: date) -> Panel:
    observations, dimensions = read_observations(db, loads, as_of), _read_dimensions(db, loads)
    position = observations.series.map(pd.Series(dimensions.index, index=dimensions.series))
    observations = observations.iloc[position.argsort(kind="stable")].reset_index(drop=True)
    dimensions = dimensions[dimensions.series.isin(observations.series.unique())].reset_index(drop=True)
    return Panel(observations, dimensions if len(dimensions.columns) > 1 else None)


def panel_digest(db: Database, loads: Sequence[Load], as_of: date) -> str | None:
    """Tells one state of the data from another without handing it to Python. None where there is no value."""
    query = f"SELECT count(value), bit_xor(hash(series, measure, month, value, flag)) FROM ({KNOWN})"
    ((values, digest),) = db.execute(query, _parameters(loads, as_of)).fetchall()
    return f"{digest:016x}" if values else None


def _parameters(loads: Sequence[Load], as_of: date) -> dict[str, object]:
    return {"load_ids": [load.load_id for load in loads], "as_of": as_of}


def _read_dimensions(db: Database, loads: Sequence[Load]) -> pd.DataFrame:
    """Each series as its newest file describes it, in the order of the fullest file."""
    newest_first = records(
        db,
        "SELECT dimensions FROM vintages WHERE load_id IN ? GROUP BY dimensions ORDER BY max(vintage) DESC",
        [[load.load_id for load in loads]],
    )
    files = [pd.DataFrame(json.loads(row["dimensions"]), dtype="str") for row in newest_first]
    order = pd.concat(sorted(files, key=len, reverse=True)).series.unique()
    return pd.concat(files).drop_duplicates("series").set_index("series").loc[order].reset_index()
