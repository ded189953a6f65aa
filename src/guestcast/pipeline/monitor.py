"""Review earlier forecasts against new data, and keep the alerts up to date."""

from guestcast.monitoring.policy import Situation, decide
from guestcast.pipeline.job import Job, Request, Result, Review
from guestcast.pipeline.run import Run
from guestcast.warehouse.editions import current_edition
from guestcast.warehouse.models import read_model


def review(run: Run, request: Request) -> Review:
    """Before training. `actuals` in the warehouse is still the last edition's."""
    current = current_edition(run.db, request.name)
    parent = read_model(run.db, current.model_id) if current else None
    situation = Situation(has_model=parent is not None, retrain_requested=run.retrain, new_months=1)
    return Review(decision=decide(situation, request.source), parent=parent)


def record_alerts(run: Run, job: Job, result: Result) -> None:
    """Inside the edition's transaction, after the edition is saved."""


def watch_source(run: Run, name: str) -> None:
    """In every run, after the source's work; `run.journal.failure_of(name)` says whether it failed."""
