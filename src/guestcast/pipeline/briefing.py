"""What the dashboard is told of a run, from the published copy."""

import re
from dataclasses import dataclass
from typing import Any

from guestcast.pipeline.digests import digest
from guestcast.pipeline.run import Run
from guestcast.report import markdown
from guestcast.report.contents import Chapter, Contents
from guestcast.warehouse import reporting
from guestcast.warehouse.database import Database
from guestcast.warehouse.published import published_copy


@dataclass(frozen=True)
class Briefing:
    """Pages of Markdown and charts, each by its key with a description."""

    pages: dict[str, tuple[str, str]]
    charts: dict[str, tuple[str, str]]
    changed_alerts: list[dict[str, Any]]


def brief(run: Run) -> Briefing:
    """A run with nothing new gets a summary alone, and reads no forecast."""
    with published_copy(run.workspace) as db:
        sources, alerts, files = (reporting.read_frame(db, name) for name in ("sources", "alerts", "files"))
        checks, changed = reporting.checks_of_run(db, run.run_id), reporting.alerts_of_run(db, run.run_id)
        new = _chapters(db, run.run_id) if (sources["run_id"] == run.run_id).any() else []
    summary = [
        markdown.outcome(run.journal.failures, run.journal.news),
        *(markdown.outlook(chapter) for chapter in new),
        markdown.alerts(alerts),
        markdown.validation(files[files["run_id"] == run.run_id]),
        markdown.models(sources),
    ]
    pages = {"summary": ("The outlook, alerts, validation and models of this run", "\n\n".join(summary))}
    if changed or new:
        pages["alerts"] = ("The alerts that stand after this run", markdown.alerts(alerts))
    if checks:
        pages["validation"] = ("Every check on this run's files", markdown.checks(checks))
    charts = {_chart_key(chapter.source.source): _chart(chapter) for chapter in new}
    return Briefing(pages, charts, [alert for alert in changed if alert["status"] != "muted"])


def _chapters(db: Database, run_id: str) -> list[Chapter]:
    chapters = Contents(**reporting.read_frames(db)).chapters()
    return [chapter for chapter in chapters if chapter.source.run_id == run_id]


def _chart(chapter: Chapter) -> tuple[str, str]:
    from guestcast.report.picture import headline_chart  # matplotlib is slow to import

    return markdown.subject(chapter), headline_chart(chapter)


def _chart_key(source: str) -> str:
    """Prefect's keys allow few characters, and two sources must not share one."""
    plain = "-".join(re.findall("[a-z0-9]+", source.lower()))
    return f"outlook-{plain}" if plain == source else f"outlook-{plain}-{digest(source)[:6]}"
