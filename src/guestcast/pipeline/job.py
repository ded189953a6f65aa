"""What passes between the steps that use the warehouse and the one that trains, which may run elsewhere."""

from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

import pandas as pd

from guestcast.contracts import Model, Outlook
from guestcast.monitoring.findings import Finding
from guestcast.monitoring.policy import Decision
from guestcast.settings.source import Source
from guestcast.source_kind import Context, SourceKind
from guestcast.warehouse.editions import Kind
from guestcast.warehouse.models import StoredModel


@dataclass(frozen=True, kw_only=True)
class Request:
    """An edition that is due."""

    name: str
    run_id: str
    kind: Kind
    as_of: date
    horizon: int
    data: SourceKind[Any, Any]
    data_digest: str
    inputs_digest: str
    context: Context = field(default_factory=Context)

    @property
    def source(self) -> Source:
        return self.data.source


@dataclass(frozen=True, kw_only=True)
class Review:
    """What the new data says of earlier forecasts, and what is therefore to be done with the model."""

    decision: Decision
    parent: StoredModel | None
    findings: tuple[Finding, ...]
    track_record: pd.DataFrame
    is_release: bool  # whether the data has changed since the last edition, and not only a setting


@dataclass(frozen=True)
class Job:
    """All that is needed to compute one edition, with no warehouse."""

    request: Request
    review: Review

    @property
    def context(self) -> Context:
        """The request's context, with the track record that the review read."""
        return replace(self.request.context, track_record=self.review.track_record)


@dataclass(frozen=True)
class Result:
    """A computed edition. Its `decision` differs from the review's if a model failed a sanity check."""

    model: Model
    decision: Decision
    outlook: Outlook
    findings: tuple[Finding, ...] = ()
