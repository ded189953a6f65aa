# For a Prefect server of your own; `guestcast serve` needs none of this. See docs/operation.md.
#
#   prefect work-pool create local --type process --overwrite
#   prefect --no-prompt deploy --all
#   GUESTCAST_WORKSPACE=/path/to/workspace prefect worker start --pool local
name: guestcast
pull: []

definitions:
  work_pool: &work_pool
    name: local
    job_variables:
      env:
        DO_NOT_TRACK: "1"
        PREFECT_LOGGING_EXTRA_LOGGERS: guestcast

# Runs take turns by the workspace's lock. Under a concurrency_limit, Prefect would also cancel a run whose
# server had gone away.
deployments:
  - name: scheduled
    description: Load what is new, update the models, and publish forecasts and alerts.
    entrypoint: guestcast.flows.scheduled.forecast
    work_pool: *work_pool
    schedules:
      - cron: "0 6 * * *"
        timezone: UTC

  - name: retrain
    description: Train every model in full, even with nothing new.
    entrypoint: guestcast.flows.scheduled.forecast
    work_pool: *work_pool
    parameters:
      retrain: true
