"""What passes between the steps that use the warehouse and the one that trains, which may run elsewhere."""

from dataclasses import dataclass
from datetime import date

import pandas as pd

from guestcast.contracts import Book, Edition, Model, Outlook, Panel
from guestcast.monitoring.findings import Finding
from guestcast.monitoring.policy import Decision
from guestcast.settings.source import Source
from guestcast.warehouse.editions import Kind
from guestcast.warehouse.models import StoredModel


@dataclass(frozen=True, kw_only=True)
class Request:
    """An edition that is due."""

    name: str
    source: Source
    run_id: str
    kind: Kind
    as_of: date
    horizon: int
    data: Panel | Book
    data_digest: str
    inputs_digest: str
    overrides: pd.DataFrame | None = None
    previous: Edition | None = None  # where the bridge starts
    previous_pace: pd.DataFrame | None = None


@dataclass(frozen=True, kw_only=True)
class Review:
    """What the new data says of earlier forecasts, and what is therefore to be done with the model."""

    decision: Decision
    parent: StoredModel | None
    findings: tuple[Finding, ...]
    track_record: pd.DataFrame
    held_out: pd.DataFrame  # the earlier forecasts that a retrain is judged against
    is_release: bool  # whether the data has changed since the last edition, and not only a setting


@dataclass(frozen=True)
class Job:
    request: Request
    review: Review


@dataclass(frozen=True)
class Result:
    """`decision` is what was really done, which a failed sanity check can make differ from the review's."""

    model: Model
    decision: Decision
    outlook: Outlook
    findings: tuple[Finding, ...] = ()
