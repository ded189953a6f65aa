"""Prefect tasks: names, retries and artifacts around the pipeline's steps."""
