"""Prefect flows: they order the tasks."""
