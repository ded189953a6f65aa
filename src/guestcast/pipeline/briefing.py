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
    """Pages of Markdown and charts, each by its key, with the few words that its card shows."""

    pages: dict[str, tuple[str, str]]
    charts: dict[str, tuple[str, str]]
    changed_alerts: list[dict[str, Any]]


def brief(run: Run) -> Briefing:
    """A run with nothing new gets a summary alone, and reads no forecast."""
    with published_copy(run.workspace) as db:
        sources, alerts, files = (reporting.read_frame(db, name) for name in ("sources", "alerts", "files"))
        checks, changed = reporting.checks_of_run(db, run.run_id), reporting.alerts_of_run(db, run.run_id)
        new = _chapters(db, run.run_id) if (sources["run_id"] == run.run_id).any() else []
    files, images = files[files["run_id"] == run.run_id], [_chart(chapter) for chapter in new]
    standing, decisions = markdown.alerts(alerts), markdown.models(sources)
    summary = [
        markdown.outcome(run.journal.failures, run.journal.news),
        standing,
        *map(markdown.outlook, new, images),
        markdown.validation(files),
        decisions,
    ]
    pages = {"summary": (markdown.outcome_count(len(run.journal.failures), len(new)), "\n\n".join(summary))}
    if changed or new:
        pages["alerts"] = (markdown.alert_count(alerts), standing)
    if len(files):
        pages["validation"] = (markdown.check_count(files), markdown.checks(files, checks))
    if new:
        pages["models"] = (markdown.decision_count(new), decisions)
    charts = {
        _chart_key(chapter.source.source): (markdown.key_figure(chapter), image)
        for chapter, image in zip(new, images, strict=True)
    }
    return Briefing(pages, charts, [alert for alert in changed if alert["status"] != "muted"])


def _chapters(db: Database, run_id: str) -> list[Chapter]:
    chapters = Contents.of(reporting.read_frames(db)).chapters()
    return [chapter for chapter in chapters if chapter.source.run_id == run_id]


def _chart(chapter: Chapter) -> str:
    from guestcast.report.picture import headline_chart  # matplotlib is slow to import

    return headline_chart(chapter)


def _chart_key(source: str) -> str:
    """Prefect's keys allow few characters, and two sources must not share one."""
    words = re.findall("[a-z0-9]+", source.lower())
    return "-".join(["outlook", *words, *([] if "-".join(words) == source else [digest(source)[:6]])])
