"""Carry out the decision on a source's model. Frames in, frames out."""

from dataclasses import replace

from guestcast.contracts import Model
from guestcast.errors import GuestcastError
from guestcast.models import DamagedModelError
from guestcast.monitoring.policy import Decision
from guestcast.monitoring.sanity import damaged_model, implausibility, is_finite, model_fault, without_ratios
from guestcast.pipeline.job import Job, Result


def train_and_predict(job: Job) -> Result:
    """Carry out the job's decision, and return the model with its forecast before overrides.

    An update that fails its sanity checks gives way to a retrain, and a failed retrain to the old model.
    """
    decision = job.review.decision
    if decision.action == "retrain":
        return _retrained(job, decision)
    try:
        result = _carried_out(job, decision)
    except DamagedModelError:
        result = _retrained(job, Decision("retrain", "the stored model could not be read"))
        return replace(result, findings=(damaged_model(),))
    fault = _fault(result)
    if fault is None:
        return result
    if decision.action == "keep":
        return _despite(fault, result)
    result = _retrained(job, Decision("retrain", f"an update failed its checks ({fault})"))
    return replace(result, findings=result.findings or (model_fault(f"An update was discarded: {fault}."),))


def _retrained(job: Job, decision: Decision) -> Result:
    result = _carried_out(job, decision)
    fault = _fault(result)
    if fault is None:
        return result
    if (kept := _old_model_instead(job, fault)) and _fault(kept) is None:
        return replace(kept, findings=(model_fault(f"A new model was discarded: {fault}."),))
    return _despite(fault, result)


def _old_model_instead(job: Job, fault: str) -> Result | None:
    parent = job.review.parent
    if parent is None or parent.settings != job.request.source.of_model():
        return None
    try:
        return _carried_out(job, Decision("keep", f"a new one failed its checks ({fault})"))
    except DamagedModelError:
        return None


def _despite(fault: str, result: Result) -> Result:
    """Where no model does better, the data may really be that strange; but only numbers are published."""
    if not is_finite(without_ratios(result.outlook)):
        raise GuestcastError(
            "The model gave forecasts that are not numbers, so none were published. "
            "Look for extreme values with `guestcast check`, or choose another model."
        )
    return replace(result, findings=(model_fault(f"Check the new edition before you use it: {fault}."),))


def _fault(result: Result) -> str | None:
    rows = without_ratios(result.outlook)
    return (
        implausibility(rows, result.outlook.actuals) if is_finite(rows) else "some forecasts are not finite"
    )


def _carried_out(job: Job, decision: Decision) -> Result:
    request, review = job.request, job.review
    parent: Model | None = review.parent.model if review.parent and decision.action != "retrain" else None
    model = parent if parent and decision.action == "keep" else request.data.fit(parent)
    outlook = request.data.predict(model, request.horizon, job.context)
    return Result(model, decision, outlook)
