"""Monthly values in vintages, and the one reader of what was known on a day."""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from guestcast.contracts import OBSERVATION_COLUMNS, SERIES_KEY, Panel
from guestcast.measures import Measure, measures_in
from guestcast.sources.rules import REJECTED_FLAG
from guestcast.warehouse.database import Database, append, frame, records, registered
from guestcast.warehouse.loads import Load, ids_of, read_layouts
from guestcast.warehouse.repeats import rows_of_load, save_new_months


def _known(condition: str) -> str:
    """A query for the newest vintage of each figure that meets a condition. $load_ids runs from the first on.

    The first load holds most of the figures, and is only scanned: grouping it would take far more memory.
    """
    return f"""
        WITH later AS (
            SELECT
                series, measure, month,
                arg_max_null(value, vintage) AS value, arg_max_null(flag, vintage) AS flag
            FROM changes
            JOIN unnest($load_ids::INTEGER[]) WITH ORDINALITY AS known (load_id, vintage) USING (load_id)
            WHERE load_id <> ($load_ids::INTEGER[])[1] AND {condition}
            GROUP BY series, measure, month
        )
        SELECT series, measure, month, value, flag FROM changes ANTI JOIN later USING (series, measure, month)
        WHERE load_id = ($load_ids::INTEGER[])[1] AND {condition}
        UNION ALL FROM later
    """


KNOWN = _known("month < date_trunc('month', $as_of::DATE)")
# A month that the load before has alike changes nothing, and a rejected figure never replaces a stored one.
NEW_CHANGES = f"""
INSERT INTO changes BY NAME
WITH repeated AS (
    SELECT month FROM load_months WHERE load_id IN ($load_id, ($load_ids::INTEGER[])[-1]) AND property = ''
    GROUP BY month, digest HAVING count(*) = 2
)
SELECT offered.* EXCLUDE (position), $load_id AS load_id
FROM (FROM {rows_of_load("observations")} ANTI JOIN repeated USING (month)) AS offered
LEFT JOIN ({_known("month NOT IN (FROM repeated)")}) AS known USING (series, measure, month)
WHERE known.month IS NULL OR (
    (offered.value IS DISTINCT FROM known.value OR offered.flag IS DISTINCT FROM known.flag)
    AND offered.flag IS DISTINCT FROM '{REJECTED_FLAG}'
)
"""


def save_panel(db: Database, load_id: int, panel: Panel) -> None:
    """Store a file's observations and dimensions."""
    save_new_months(db, "observations", load_id, panel.observations)
    # Kept even without dimensions: the order of a file's series says which subtotal heads which parts.
    described = (
        panel.observations[["series"]].drop_duplicates() if panel.dimensions is None else panel.dimensions
    )
    db.execute(
        "UPDATE loads SET dimensions = ? WHERE load_id = ?", [described.to_json(orient="records"), load_id]
    )


def replace_totals(db: Database, load_id: int, properties: Collection[str], totals: pd.DataFrame) -> None:
    """Store an export's monthly totals, which rest on the exports before it and change with those."""
    db.execute("DELETE FROM observations WHERE load_id = ? AND series IN ?", [load_id, list(properties)])
    append(db, "observations", totals[OBSERVATION_COLUMNS], load_id=load_id)


def derive_changes(db: Database, loads: Sequence[Load], start: int) -> None:
    """Find what each load from position `start` on changes, given that the earlier ones are as they were."""
    db.execute("DELETE FROM changes WHERE load_id IN ?", [ids_of(loads[start:])])
    for place, load in enumerate(loads[start:], start):
        db.execute(NEW_CHANGES, {"load_ids": ids_of(loads[:place]), "load_id": load.load_id})


def read_load(db: Database, load: Load) -> pd.DataFrame:
    """Return one load's own observations, in no order and with their names as categories."""
    return _coded(db, rows_of_load("observations"), {"load_id": load.load_id})


def read_stored(db: Database, loads: Sequence[Load], as_of: date) -> Panel:
    """Return the newest figure of each month that was over on `as_of`, in the form of `read_load`."""
    rows, dimensions = _coded(db, f"({KNOWN})", _parameters(loads, as_of)), read_dimensions(db, loads)
    names = rows.series.cat.categories
    places = pd.Index(dimensions.series).get_indexer(names)
    rows["series"] = rows.series.cat.reorder_categories(names[places.argsort(kind="stable")])
    dimensions = dimensions[dimensions.series.isin(names)].reset_index(drop=True)
    return Panel(rows, dimensions if len(dimensions.columns) > 1 else None, measures=read_measures(db, loads))


def read_panel(db: Database, loads: Sequence[Load], as_of: date) -> Panel:
    """Return `read_stored` with its names as text, and the series in their files' order."""
    panel = read_stored(db, loads, as_of)
    rows = panel.observations
    order = np.lexsort((rows.month.to_numpy("int64"), rows.measure.cat.codes, rows.series.cat.codes))
    rows = rows.take(order).reset_index(drop=True).astype(dict.fromkeys(SERIES_KEY, "str"))
    return replace(panel, observations=rows)


def _coded(db: Database, rows: str, parameters: dict[str, object]) -> pd.DataFrame:
    """Names leave DuckDB as numbers, since millions of texts would take most of the time and memory."""
    keys = frame(db, f"SELECT DISTINCT series, measure FROM {rows} ORDER BY ALL", parameters)
    with registered(db, "numbered", keys.reset_index(names="number")):
        query = f"SELECT number, month, value, flag FROM {rows} JOIN numbered USING (series, measure)"
        coded = frame(db, query, parameters)
    numbers = coded.pop("number").to_numpy()
    return coded.assign(**{name: pd.Categorical(keys[name]).take(numbers) for name in SERIES_KEY})[
        OBSERVATION_COLUMNS
    ]


def series_by_file(db: Database, loads: Sequence[Load]) -> list[frozenset[str]]:
    """Return each distinct set of series that one of the loads lists."""
    query = (
        "SELECT dimensions->>'$[*].series' FROM (SELECT DISTINCT dimensions FROM loads WHERE load_id IN ?)"
    )
    return [frozenset(names) for (names,) in db.execute(query, [ids_of(loads)]).fetchall()]


def measure_names(db: Database, loads: Sequence[Load]) -> list[str]:
    """Return the measures that the loads have figures of."""
    query = "SELECT DISTINCT measure FROM changes WHERE load_id IN ? ORDER BY measure"
    return [name for (name,) in db.execute(query, [ids_of(loads)]).fetchall()]


def read_measures(db: Database, loads: Sequence[Load]) -> dict[str, Measure]:
    """Return what the loads' files state of each measure. The newest statement stands."""
    return {name: one for layout in read_layouts(db, loads) for name, one in measures_in(layout).items()}


def panel_digest(db: Database, loads: Sequence[Load], as_of: date) -> str | None:
    """Return a fingerprint of `read_stored`, worked out in DuckDB, or None if there is no value."""
    # Hashed twice and summed: DuckDB joins the last column on by XOR, so like changes to it could cancel.
    query = f"SELECT count(value), sum(hash(hash(series, measure, month, value, flag))) FROM ({KNOWN})"
    ((values, digest),) = db.execute(query, _parameters(loads, as_of)).fetchall()
    return f"{digest:016x}" if values else None


def _parameters(loads: Sequence[Load], as_of: date) -> dict[str, object]:
    return {"load_ids": ids_of(loads), "as_of": as_of}


def read_dimensions(db: Database, loads: Sequence[Load]) -> pd.DataFrame:
    """Return each series as its newest file describes it, in the order of the fullest file."""
    newest_first = records(
        db,
        "SELECT dimensions FROM vintages WHERE load_id IN ? GROUP BY dimensions ORDER BY max(vintage) DESC",
        [ids_of(loads)],
    )
    files = [pd.DataFrame(json.loads(row["dimensions"]), dtype="str") for row in newest_first]
    files = files or [pd.DataFrame(columns=["series"], dtype="str")]
    order = pd.concat(sorted(files, key=len, reverse=True)).series.unique()
    return pd.concat(files).drop_duplicates("series").set_index("series").loc[order].reset_index()
