"""Replaying several sources side by side on a Dask cluster."""

from datetime import date

from prefect import flow

from guestcast.flows.fanout import job_runner
from guestcast.pipeline.replay import replay_sources
from guestcast.pipeline.run import Journal, writing
from guestcast.workspace import Workspace


@flow(name="guestcast-replay", flow_run_name="Replay {first:%Y-%m} to {last:%Y-%m}", persist_result=False)
def replay(workspace: str, names: list[str], first: date, last: date) -> tuple[bool, Journal]:
    """Returns whether any of the months has data, and what became of each source."""
    with writing(Workspace.at(workspace), "replay") as run, job_runner(run) as runner:
        return replay_sources(run, names, first, last, runner.results), run.journal
