"""Carry out the decision on a source's model. Frames in, frames out."""

from guestcast import engine
from guestcast.pipeline.job import Job, Result


def train_and_predict(job: Job) -> Result:
    request, review = job.request, job.review
    parent = review.parent.model if review.parent else None
    if review.decision.action == "keep" and parent:
        model = parent
    else:
        model = engine.fit(
            request.data, request.source, parent if review.decision.action == "update" else None
        )
    outlook = engine.predict(
        model, request.data, request.horizon, request.source, review.track_record, request.previous_pace
    )
    return Result(model, review.decision, outlook)
