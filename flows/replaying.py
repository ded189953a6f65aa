"""Replaying several sources side by side on a Dask cluster."""

from collections.abc import Sequence
from datetime import date

from prefect import flow

from guestcast.flows.fanout import trainer_of
from guestcast.pipeline.replay import replay_sources
from guestcast.pipeline.run import Run


def replay_on_cluster(run: Run, names: Sequence[str], first_month: date, last_month: date) -> bool:
    """As `replay_sources`. The flow takes no parameters, since Prefect would store them."""

    @flow(name="guestcast-replay", flow_run_name=f"Replay {first_month:%Y-%m} to {last_month:%Y-%m}")
    def replay() -> bool:
        with trainer_of(run) as trainer:
            return replay_sources(run, names, first_month, last_month, trainer.results)

    return replay()
