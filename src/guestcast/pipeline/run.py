"""One run: its hold on the warehouse, its record in `runs`, and what became of each source."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date

from guestcast.errors import GuestcastError, UsageError, explain
from guestcast.pipeline.report import write_due_report
from guestcast.settings.source import Source
from guestcast.warehouse import runs
from guestcast.warehouse.backups import back_up_if_due
from guestcast.warehouse.database import Database, transaction
from guestcast.warehouse.editions import current_edition
from guestcast.warehouse.loads import loads_as_of
from guestcast.warehouse.published import open_alerts, published_copy
from guestcast.warehouse.publishing import publish
from guestcast.warehouse.schema import opened
from guestcast.workspace import Workspace, refuse_future_day


@dataclass
class Journal:
    """Sentences for the closing summary, as (source, sentence). Work on no one source has None."""

    news: list[tuple[str | None, str]] = field(default_factory=list)
    failures: list[tuple[str | None, str]] = field(default_factory=list)

    def failure_of(self, name: str) -> str | None:
        """Return why the source failed in this run, or None."""
        return " ".join(sentence for source, sentence in self.failures if source == name) or None

    def summary(self) -> str:
        """Return a line for each failure, and then for each piece of news."""
        entries = [(source, f"FAILED. {sentence}") for source, sentence in self.failures] + self.news
        return "\n".join(f"{source}: {sentence}" if source else sentence for source, sentence in entries)


@dataclass(frozen=True)
class Run:
    """A command that holds the warehouse, with the day that it works as of."""

    workspace: Workspace
    db: Database
    run_id: str
    command: str
    as_of: date
    retrain: bool = False
    journal: Journal = field(default_factory=Journal)
    crashed_flow_runs: tuple[str, ...] = ()

    def source(self, name: str) -> Source:
        """Return the settings of the source with this name, or raise UsageError."""
        sources = self.workspace.configuration.sources
        if name not in sources:
            raise UsageError(f"There is no source {name}. The sources are: {', '.join(sources)}.")
        return sources[name]

    def horizon(self, name: str) -> int:
        """Return how many months ahead the source is forecast."""
        return self.source(name).horizon or self.workspace.configuration.horizon

    def tell(self, name: str | None, sentence: str) -> None:
        """Add a sentence on a source, or with None on the whole run, to the summary."""
        self.journal.news.append((name, sentence))

    def looks_back(self, name: str) -> bool:
        """Return whether the source has an edition of a later day, which this run must leave in place.

        An edition made under a clock that ran ahead has a later day too. A run of today replaces that one,
        unless its data is from after today, which shows that this run's clock is the wrong one.
        """
        current = current_edition(self.db, name)
        if current is None:
            return False
        # `withdraw` and its like date their editions today, though they know no more than the last run did.
        released = (load.known_at or date.min for load in loads_as_of(self.db, name))
        if min(current.as_of, max(runs.latest_day(self.db), current.origin, *released)) <= self.as_of:
            return False
        return self.as_of < self.workspace.today() or self.as_of < current.origin

    def is_superseded(self) -> bool:
        """Return whether this run is as of a past day, and an earlier run has seen a later day."""
        return self.as_of < min(runs.latest_day(self.db), self.workspace.today())

    @contextmanager
    def noting_failure(self, name: str) -> Iterator[None]:
        """Note the block's failure in the journal, so that other sources go on. UsageError stops all."""
        try:
            yield
        except UsageError:
            raise
        except GuestcastError as error:
            self.journal.failures.append((name, explain(error)))


@contextmanager
def started(
    workspace: Workspace,
    command: str,
    as_of: date | None = None,
    retrain: bool = False,
    flow_run_id: str | None = None,
) -> Iterator[Run]:
    """Hold the lock and the warehouse for a run, which `conclude` ends."""
    kinds = {name: str(source.kind) for name, source in workspace.configuration.sources.items()}
    refuse_future_day(as_of, workspace.today())
    with opened(workspace) as db:
        as_of = as_of or workspace.today()
        with transaction(db, outdates_publication=kinds != runs.configured_sources(db)):
            crashed = runs.close_crashed_runs(db)
            runs.register_sources(db, kinds)
            run_id = runs.begin_run(db, command, as_of, flow_run_id)
        try:
            yield Run(workspace, db, run_id, command, as_of, retrain, crashed_flow_runs=tuple(crashed))
        except Exception as error:
            # If even this cannot be written, the next run records the crash.
            with suppress(GuestcastError), transaction(db, outdates_publication=False):
                runs.end_run(db, run_id, "failed", explain(error))
            raise


def conclude(run: Run) -> None:
    """Record how the run ended, and publish."""
    status = "failed" if run.journal.failures else "completed"
    with transaction(run.db, outdates_publication=False):
        for name in run.workspace.configuration.sources if run.command == "run" else ():
            runs.record_visit(run.db, name, run.journal.failure_of(name))
        runs.end_run(run.db, run.run_id, status, run.journal.summary())
    publish(run.db, run.workspace.published_database)


def critical_alerts(run: Run) -> list[str]:
    """Return a line for each published critical alert, apart from the journal's own failures."""
    with published_copy(run.workspace) as db:
        alerts = [alert for alert in open_alerts(db) if alert["severity"] == "critical"]
    return [
        f"{alert['source']}: CRITICAL. {alert['message']}"
        for alert in alerts
        if alert["rule"] not in ("failed_source", "failed_run")
    ]


def report_on(run: Run) -> None:
    """Write the report and the workbook, unless those of the latest edition are there already."""
    if page := write_due_report(run.workspace):
        run.tell(None, f"The report is {page}")


def back_up_after(run: Run) -> None:
    """Write a backup if one is due. Call it after `conclude`, so that readers do not wait for it."""
    if backup := back_up_if_due(run.db, run.workspace, run.workspace.configuration.keep.backups):
        run.tell(None, f"Backed up to {backup}")


@contextmanager
def writing(workspace: Workspace, command: str) -> Iterator[Run]:
    """Give a run to a command that changes the warehouse, and publish when its block ends."""
    with started(workspace, command) as run:
        yield run
        conclude(run)
        report_on(run)
