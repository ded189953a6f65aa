"""Prefect tasks: the pipeline's steps under names that the dashboard shows, and a run's artifacts."""
