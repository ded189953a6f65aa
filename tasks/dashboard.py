"""What a run leaves on its page in the Prefect dashboard."""

from typing import Any

from prefect.artifacts import create_markdown_artifact
from prefect.events import emit_event

from guestcast.pipeline.briefing import brief
from guestcast.pipeline.run import Run

ALERT_FIELDS = ("alert_id", "rule", "severity", "status", "source", "series", "measure", "message")
ALERT_NUMBERS = ("expected", "observed", "size", "unit")


def show_run(run: Run) -> None:
    """Attach the run's pages to its flow run, and emit an event for each alert that changed."""
    briefing = brief(run)
    for alert in briefing.changed_alerts:
        _emit(alert, run.run_id)
    for key, (description, markdown) in briefing.pages.items():
        create_markdown_artifact(markdown, key=key, description=description)


def _emit(alert: dict[str, Any], run_id: str) -> None:
    """An automation can match the event's name, and the resource's severity, source and rule."""
    opened = alert["opened_run_id"] == run_id
    change = "resolved" if alert["status"] == "resolved" else "opened" if opened else "updated"
    emit_event(
        f"guestcast.alert.{change}",
        resource={
            "prefect.resource.id": f"guestcast.alert.{alert['alert_id']}",
            "prefect.resource.name": f"{alert['severity']}: {alert['rule']}",
            **{f"guestcast.{label}": alert[label] or "" for label in ("severity", "source", "rule")},
        },
        payload={name: alert[name] for name in (*ALERT_FIELDS, *ALERT_NUMBERS)} | {"run_id": run_id},
    )
