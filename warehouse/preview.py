"""An outlook's tables as a run would publish them, for a caller who has no workspace."""

import duckdb
import pandas as pd

from guestcast.contracts import Outlook
from guestcast.warehouse.catalogue import read_marts
from guestcast.warehouse.database import SETTINGS, frame, now
from guestcast.warehouse.editions import EditionRecord, save_edition
from guestcast.warehouse.published import refuse_unknown_table
from guestcast.warehouse.runs import register_sources
from guestcast.warehouse.schema import create_tables

RUN_ID = "unpublished"


class Preview:
    """A warehouse in memory that holds one edition, so that its frames cannot differ from the tables."""

    def __init__(self, source: str, kind: str, outlook: Outlook) -> None:
        self._queries = {mart.name: mart.query for mart in read_marts()}
        self._db = duckdb.connect(config={**SETTINGS, "temp_directory": ""})
        self._db.execute("SET enable_progress_bar = false")
        create_tables(self._db)
        register_sources(self._db, {source: kind})
        months = outlook.forecast.rows.month
        record = EditionRecord(
            source=source,
            run_id=RUN_ID,
            kind="published",
            origin=outlook.origin,
            as_of=now().date(),
            horizon=months[months > pd.Timestamp(outlook.origin)].nunique(),
            notes="\n".join(outlook.notes) or None,
            **dict.fromkeys(("model", "model_id", "decision", "reason", "settings", "inputs_digest"), ""),
        )
        save_edition(self._db, record, outlook)

    def table(self, name: str) -> pd.DataFrame:
        """Return the published table of this name."""
        refuse_unknown_table(name, self._queries)
        return frame(self._db, self._queries[name])
