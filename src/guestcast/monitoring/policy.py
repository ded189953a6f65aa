"""Whether a source's model is kept, updated or retrained."""

from dataclasses import dataclass
from typing import Literal

from guestcast.monitoring.findings import Finding
from guestcast.settings.monitoring import Monitoring
from guestcast.wording import counted, listing, plain

# A retrain needs this many new months since the last one before it can learn anything different.
MONTHS_BETWEEN_RETRAINS = 3
# A global model is not retrained for a series that moved less than this share of the source's month.
DRIFT_SHARE = 0.01
REWRITTEN_SHARE = 0.05

SERIES_DRIFT = ("bias", "seasonal_shape")
MODEL_DRIFT = ("coverage", "behind_naive")


@dataclass(frozen=True, kw_only=True)
class Situation:
    """All that the policy may know. Ages are in months of data, so a replay decides as a real run would."""

    has_model: bool = True
    other_version: bool = False  # the stored model has other features or another architecture
    pinned: bool = False
    retrain_requested: bool = False
    model_settings_changed: bool = False
    saw_other_data: bool = False  # a load since withdrawn, or months after the present origin
    new_months: int = 0
    added_values: int = 0  # in new months, or from series that were late
    revised_values: int = 0
    revised_share: float = 0.0  # of the history's volume
    age_months: int = 0  # since the model's line began with a full training
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class Decision:
    """What is done with a source's model, and the reason that is published with it."""

    action: Literal["keep", "update", "retrain"]
    reason: str


PINNED = Decision("keep", "it is pinned")
NO_MODEL = Decision("retrain", "there is no usable model yet")


def decide(situation: Situation, settings: Monitoring) -> Decision:
    """Return whether to keep, update or retrain the model. The first reason that applies wins."""
    if not situation.has_model:
        return NO_MODEL
    if situation.other_version:
        return Decision("retrain", "the stored one is of another version")
    if situation.pinned:
        return PINNED
    if situation.model_settings_changed:
        return Decision("retrain", "the model's settings changed")
    if situation.saw_other_data:
        return Decision("retrain", "it had learnt from data that no longer counts")
    if situation.retrain_requested:
        return Decision("retrain", "a retrain was asked for")
    if situation.revised_share >= REWRITTEN_SHARE:
        return Decision("retrain", f"revisions changed {situation.revised_share:.0%} of the history")
    if not (situation.new_months or situation.added_values or situation.revised_values):
        return Decision("keep", "no month has been added or revised")
    if reason := _reason_to_retrain(situation, settings):
        return Decision("retrain", reason)
    return Decision("update", _news(situation))


def action_sentence(done: Decision) -> str | None:
    """Return what an alert says was done with the model, or None where it was simply kept."""
    if done == PINNED:
        return "The model is pinned, so it was kept."
    if done == NO_MODEL:
        return "A new model was trained."
    return {"retrain": "The model was retrained.", "update": "The model was updated."}.get(done.action)


def _reason_to_retrain(situation: Situation, settings: Monitoring) -> str | None:
    if situation.age_months < min(MONTHS_BETWEEN_RETRAINS, settings.retrain_after_months):
        return None
    if situation.age_months >= settings.retrain_after_months:
        return f"it was last trained in full {counted(situation.age_months, 'month')} ago"
    # A collapse is not drift: a fresh model would learn nothing from it that an update does not.
    drift = [finding for finding in situation.findings if _is_drift(finding)]
    causes = [plain(f.rule) + (f" in {f.series}" if f.series else "") for f in drift]
    return f"there is drift ({listing(causes, 3)})" if causes else None


def _is_drift(finding: Finding) -> bool:
    if finding.severity == "info":
        return False
    return finding.rule in MODEL_DRIFT or (
        finding.rule in SERIES_DRIFT and (finding.share or 0) >= DRIFT_SHARE
    )


def _news(situation: Situation) -> str:
    news = (
        {"new month": situation.new_months}
        if situation.new_months
        else {"late value": situation.added_values}
    )
    news["revised value"] = situation.revised_values
    return listing([counted(number, noun) for noun, number in news.items() if number]) + " came in"
