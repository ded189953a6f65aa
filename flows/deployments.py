"""The deployments of prefect.yaml, with the workspace's own schedule."""

from prefect.client.orchestration import get_client
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType
from prefect.workers.process import ProcessWorker

from guestcast.errors import UsageError
from guestcast.flows.scheduled import forecast
from guestcast.settings.workspace import Schedule


def deploy(schedule: Schedule, work_pool: str) -> None:
    """Create or update the work pool and both deployments on the current server.

    They name no workspace, so a copied workspace's waiting runs cannot write to the original.
    """
    try:
        cron = Cron(schedule.cron, timezone=schedule.timezone, slug="schedule")
    except ValueError as error:
        raise UsageError(f"schedule.cron: {error}") from error
    template = ProcessWorker.get_default_base_job_template()
    with get_client(sync_client=True) as client:
        pool = WorkPoolCreate(name=work_pool, type="process", base_job_template=template)
        client.create_work_pool(pool, overwrite=True)
    for name, schedules, parameters in (("scheduled", [cron], {}), ("retrain", [], {"retrain": True})):
        RunnerDeployment.from_flow(
            forecast,
            name,
            schedules=schedules,
            parameters=parameters,
            work_pool_name=work_pool,
            entrypoint_type=EntrypointType.MODULE_PATH,
        ).apply()
