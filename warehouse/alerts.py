"""Alerts, what users have said of them, and who has been told."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import pandas as pd

from guestcast.warehouse.catalogue import read_marts
from guestcast.warehouse.database import Database, append, insert, now, records, scalar

Row = dict[str, Any]

OF_SOURCE = "source IS NOT DISTINCT FROM $source"
CONDITION = ("source", "topic", "series", "measure")
SAME_CONDITION = " AND ".join(f"mutes.{name} IS NOT DISTINCT FROM alerts.{name}" for name in CONDITION)
IS_MUTED = f"EXISTS (FROM mutes WHERE {SAME_CONDITION})"


def unresolved_alerts(db: Database, source: str | None, kind: str) -> list[Row]:
    """Return the source's alerts of this kind of edition that are open, acknowledged or muted."""
    query = f"FROM alerts WHERE {OF_SOURCE} AND kind = $kind AND status <> 'resolved' ORDER BY alert_id"
    return records(db, query, {"source": source, "kind": kind})


def save_alerts(db: Database, alerts: Sequence[Row], source: str | None, kind: str, run_id: str) -> None:
    """Add the new ones and replace the others, which keep the run and the time that opened them."""
    if not alerts:
        return
    replaced = records(
        db,
        "DELETE FROM alerts WHERE alert_id IN ? RETURNING alert_id, opened_run_id, opened_at",
        [[alert["alert_id"] for alert in alerts]],
    )
    opened = {row["alert_id"]: row for row in replaced}
    rows = [
        alert
        | opened.get(alert["alert_id"], {"opened_run_id": run_id, "opened_at": now()})
        | {"resolved_at": now() if alert["status"] == "resolved" else None}
        for alert in alerts
    ]
    append(db, "alerts", pd.DataFrame(rows), source=source, kind=kind, run_id=run_id)


def resolve_unconfigured(db: Database) -> None:
    """Resolve the alerts of sources that have left the configuration, since no rule runs on them."""
    db.execute(
        "UPDATE alerts SET status = 'resolved', resolved_at = ? "
        "WHERE status <> 'resolved' AND source IN (SELECT source FROM sources WHERE NOT configured)",
        [now()],
    )


def clear_replayed(db: Database, source: str, first_month: date, last_month: date) -> None:
    """Before these months are replayed: drop what an earlier replay said of them, and end the rest."""
    replayed = "source = ? AND kind = 'replayed'"
    db.execute(
        f"DELETE FROM alerts WHERE {replayed} AND month BETWEEN ? AND ?", [source, first_month, last_month]
    )
    db.execute(f"UPDATE alerts SET status = 'resolved' WHERE {replayed}", [source])


def alerts_named(db: Database, beginning: str) -> list[Row]:
    """Return the published alerts whose id starts with `beginning`."""
    return records(db, "FROM alerts WHERE starts_with(alert_id, ?) AND kind = 'published'", [beginning])


def listed_alerts(published: Database, resolved_too: bool) -> list[Row]:
    """Return the published copy's alerts, the most important first."""
    return records(published, "FROM alerts WHERE status <> 'resolved' OR ? ORDER BY rank", [resolved_too])


def acknowledge(db: Database, alert_id: str) -> None:
    """Mark an open alert as seen."""
    db.execute("UPDATE alerts SET status = 'acknowledged' WHERE alert_id = ? AND status = 'open'", [alert_id])


def mute(db: Database, alert: Mapping[str, Any], until: date | None) -> None:
    """Silence the alert's condition, also when it recurs, up to the day `until` or for good."""
    _forget_mute(db, alert["alert_id"])
    insert(db, "mutes", {name: alert[name] for name in CONDITION} | {"until": until})
    _follow_mutes(db)


def reopen(db: Database, alert_id: str) -> None:
    """Undo an acknowledgement or a mute."""
    _forget_mute(db, alert_id)
    db.execute("UPDATE alerts SET status = 'open' WHERE alert_id = ? AND status = 'acknowledged'", [alert_id])
    _follow_mutes(db)


def end_lapsed_mutes(db: Database, today: date) -> None:
    """Remove the mutes whose last day has passed, and open their alerts again."""
    if scalar(db, "DELETE FROM mutes WHERE until < ?", [today]):
        _follow_mutes(db)


def muted_conditions(db: Database, source: str | None) -> set[Any]:
    """Return the (topic, series, measure) of each of the source's mutes."""
    query = f"SELECT topic, series, measure FROM mutes WHERE {OF_SOURCE}"
    return set(db.execute(query, {"source": source}).fetchall())


def _forget_mute(db: Database, alert_id: str) -> None:
    db.execute(f"DELETE FROM mutes USING alerts WHERE alerts.alert_id = ? AND {SAME_CONDITION}", [alert_id])


def _follow_mutes(db: Database) -> None:
    db.execute(f"UPDATE alerts SET status = 'muted' WHERE status <> 'resolved' AND {IS_MUTED}")
    db.execute(f"UPDATE alerts SET status = 'open' WHERE status = 'muted' AND NOT {IS_MUTED}")


def untold_alerts(db: Database, channel: str, severities: Sequence[str]) -> list[Row]:
    """Return the open alerts that this channel has not had at their severity, and ended ones it missed."""
    (ranked,) = (mart.query for mart in read_marts() if mart.name == "alerts")
    query = f"""
        WITH attempts AS (
            SELECT alert_id, severity, count(delivered_at) > 0 AS delivered
            FROM deliveries
            WHERE channel = ?
            GROUP BY ALL
        )
        FROM ({ranked})
        LEFT JOIN attempts USING (alert_id, severity)
        WHERE severity IN ?
            AND if(status = 'open', delivered IS NOT true, status = 'resolved' AND NOT delivered)
        ORDER BY rank
    """
    return records(db, query, [channel, list(severities)])


def record_delivery(db: Database, alerts: Sequence[Row], channel: str, delivered: bool) -> None:
    """Note that the alerts were sent to the channel, or that the attempt failed."""
    ids = [alert["alert_id"] for alert in alerts]
    db.execute(
        "DELETE FROM deliveries WHERE channel = ? AND alert_id IN ? AND delivered_at IS NULL", [channel, ids]
    )
    db.execute(
        "INSERT INTO deliveries SELECT alert_id, severity, ?, ? FROM alerts WHERE alert_id IN ?",
        [channel, now() if delivered else None, ids],
    )
