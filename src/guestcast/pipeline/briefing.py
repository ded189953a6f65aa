"""What the dashboard is told of a run, from the published copy."""

import re
from dataclasses import dataclass
from typing import Any

from guestcast.pipeline.digests import digest
from guestcast.pipeline.report import read_contents
from guestcast.pipeline.run import Run
from guestcast.report import markdown
from guestcast.report.contents import Chapter
from guestcast.warehouse import reporting
from guestcast.warehouse.database import Database
from guestcast.warehouse.published import published_copy

HEADLINE_SERIES = 100  # enough for the headline in all its measures, which is all that the dashboard shows
HEADLINE_FRAMES = ("sources", "actuals", "forecasts", "periods")
FAILURE_RULES = ("failed_source", "failed_run")  # their alerts repeat the run's own failures


@dataclass(frozen=True)
class Briefing:
    """A run's pages by key, each as the few words on its card and its Markdown; and the alerts to emit."""

    pages: dict[str, tuple[str, str]]
    changed_alerts: list[dict[str, Any]]


def brief(run: Run) -> Briefing:
    """Return what to show of a run that has published. One with nothing new gets only a summary."""
    with published_copy(run.workspace) as db:
        sources, alerts, files = (reporting.read_frame(db, name) for name in ("sources", "alerts", "files"))
        checks, changed = reporting.checks_of_run(db, run.run_id), reporting.alerts_of_run(db, run.run_id)
        new = _chapters(db, run) if (sources["run_id"] == run.run_id).any() else []
    files, outlooks = files[files["run_id"] == run.run_id], [_outlook(chapter) for chapter in new]
    urgent = alerts.query("severity == 'critical' and status == 'open' and rule not in @FAILURE_RULES")
    failures, critical = run.journal.failures, list(zip(urgent["source"], urgent["message"], strict=True))
    standing, decisions = markdown.alerts(alerts), markdown.models(sources)
    summary = [
        markdown.outcome(failures, critical, run.journal.news),
        standing,
        *outlooks,
        markdown.validation(files),
        decisions,
    ]
    pages = {"summary": (markdown.outcome_card(failures, critical, len(new)), "\n\n".join(summary))}
    if changed or new:
        pages["alerts"] = (markdown.alerts_card(alerts), standing)
    if len(files):
        pages["validation"] = (markdown.validation_card(files), markdown.checks(files, checks))
    if new:
        pages["models"] = (markdown.models_card(new), decisions)
    for chapter, page in zip(new, outlooks, strict=True):
        pages[_outlook_key(chapter.source.source)] = (markdown.outlook_card(chapter), page)
    return Briefing(pages, [alert for alert in changed if alert["status"] != "muted"])


def _chapters(db: Database, run: Run) -> list[Chapter]:
    chapters = read_contents(db, run.workspace, HEADLINE_SERIES, HEADLINE_FRAMES).chapters
    return [chapter for chapter in chapters if chapter.source.run_id == run.run_id]


def _outlook(chapter: Chapter) -> str:
    from guestcast.report.plot import as_data_uri, plot_series  # Matplotlib is slow to import

    headline = chapter.headline
    figure = plot_series(chapter.actuals, chapter.forecasts, headline.series, headline.measure, headline.unit)
    return markdown.outlook(chapter, as_data_uri(figure))


def _outlook_key(source: str) -> str:
    """A key in the few characters that Prefect allows, with a digest if the name had to be changed."""
    words = re.findall("[a-z0-9]+", source.lower())
    return "-".join(["outlook", *words, *([] if "-".join(words) == source else [digest(source)[:6]])])
