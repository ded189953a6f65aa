"""What a run leaves on its page in the Prefect dashboard."""

from prefect.artifacts import create_markdown_artifact

from guestcast.pipeline.run import Run


def show_run(run: Run) -> None:
    create_markdown_artifact(run.journal.summary(), key="summary")
