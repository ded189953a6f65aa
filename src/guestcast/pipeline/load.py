"""From a source's inbox or address to accepted vintages: fetch, validate and stage, then audit and store."""

import logging
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from guestcast.contracts import Reading
from guestcast.errors import RefusedFileError
from guestcast.pipeline.auditing import audit_loads, stopped_loads
from guestcast.pipeline.digests import digest
from guestcast.pipeline.ordering import day_of_undated_file, mend_future_dates
from guestcast.pipeline.run import Run
from guestcast.pipeline.vintages import KINDS
from guestcast.settings.fetching import Fetching
from guestcast.settings.reading import ReadingSettings
from guestcast.settings.source import Source
from guestcast.sources.fetching import Fetched, fetch
from guestcast.warehouse import loads, runs
from guestcast.warehouse.database import transaction
from guestcast.warehouse.loads import Load

MOST_FILES_EXPLAINED = 3
ROWS_HASHED_AT_ONCE = 500_000  # pandas makes a Python object of each distinct text

log = logging.getLogger(__name__)


class HeldLoadError(RefusedFileError):
    """A file that would change too much, and waits for a person."""


@dataclass(frozen=True)
class Delivery:
    """The files that a source offers now, and fingerprints of the settings that read and fetch them."""

    files: list[Fetched]
    reading_digest: str
    request_digest: str


def load_source(run: Run, name: str) -> None:
    """Take the three steps for one source. A file that is refused or held stops no other file."""
    delivery = fetch_files(run, name)
    errors = []
    for step in (validate_files, store_loads):
        try:
            step(run, name, delivery)
        except RefusedFileError as error:
            errors.append(error)
    if errors:
        raise type(errors[-1])(" ".join(map(str, errors)))


def fetch_files(run: Run, name: str) -> Delivery:
    """List the source's inbox, or download what is new at its address, into the run's scratch folder."""
    source, folder = run.source(name), run.workspace.folder
    preset = source.own_preset(folder)
    applied_later = KINDS[source.kind].settings_applied_later
    settings = source.model_dump(
        include=set(ReadingSettings.model_fields) - applied_later, exclude_defaults=True
    )
    reading = digest(settings, preset.read_bytes() if preset else None)
    request = digest(source.model_dump(include=set(Fetching.model_fields)), reading)
    downloads = Path(tempfile.mkdtemp(dir=run.workspace.scratch))
    files = fetch(source.located(folder), folder, downloads, runs.read_validators(run.db, name, request))
    return Delivery(sorted(files, key=lambda file: file.name), reading, request)


def validate_files(run: Run, name: str, delivery: Delivery) -> None:
    """Read each new file under its suite and stage its rows. Raises a RefusedFileError if any fails."""
    mend_future_dates(run, name)
    recorded = loads.read_loads(run.db, name)
    _end_lapsed_holds(run, recorded, delivery)
    by_file: dict[str, list[Load]] = {}
    for load in recorded:
        by_file.setdefault(load.file, []).append(load)
    for file in delivery.files:
        if due := _due_load(run, name, file, delivery.reading_digest, by_file.get(file.name, [])):
            _stage(run, due, file)
    refused = stopped_loads(run.db, name, run.run_id)
    # The audit decides whether the earlier reading of an accepted file stands.
    _raise_for([load for load in refused if load.status == "refused" and not load.rereads], run.source(name))


def store_loads(run: Run, name: str, delivery: Delivery) -> None:
    """Audit what is staged, and accept or hold each load. Raises a HeldLoadError while any is held."""
    audit_loads(run, name)
    _tell_of_earlier_readings(run, name, delivery)
    if stopped := stopped_loads(run.db, name, run.run_id):
        _raise_for([load for load in stopped if load.status == "held" or load.rereads], run.source(name))
    elif delivery.files:  # until then, the same files are fetched again
        runs.save_validators(run.db, name, delivery.request_digest, delivery.files[0].validators)


def _end_lapsed_holds(run: Run, recorded: Sequence[Load], delivery: Delivery) -> None:
    """A load waits no longer once its file has gone, or is to be read again."""
    offered = {file.name: (file.sha256, delivery.reading_digest) for file in delivery.files}
    for load in recorded:
        if load.status == "held" and load.file not in offered:
            with transaction(run.db):
                loads.update_load(run.db, load.load_id, status="removed")
            run.tell(load.source, f"{load.file} was held, and has gone. It does not count.")
        own = (load.sha256, load.layout_digest)
        if load.status in ("held", "staged") and offered.get(load.file, own) != own:
            with transaction(run.db):
                loads.discard_load(run.db, load.load_id, "replaced")


def _due_load(run: Run, name: str, file: Fetched, reading: str, history: Sequence[Load]) -> Load | None:
    """The load to make of a file, or None if it has been read under these settings.

    A file is compared with the last one of its name, and not with all, because publishers revert.
    """
    settled = [load for load in history if load.status not in ("refused", "removed", "replaced")]
    waiting = [load for load in settled if load.status in ("held", "staged")]
    settled = [load for load in settled if load not in waiting]
    same = list(takewhile(lambda load: load.sha256 == file.sha256, reversed(settled)))
    accepted = next((load for load in same if load.status == "accepted"), None)
    readings = waiting + [load for load in same if accepted and load.load_id >= accepted.load_id]
    if (same and not accepted) or (file.sha256, reading) in [
        (it.sha256, it.layout_digest) for it in readings
    ]:
        return None
    first = accepted or next((load for load in waiting if load.sha256 == file.sha256), None)
    return Load(
        source=name,
        run_id=run.run_id,
        first_run_id=first.first_run_id if first else run.run_id,
        last_run_id=run.run_id,
        file=file.name,
        sha256=file.sha256,
        layout_digest=reading,
        status="staged",
        rereads=accepted.load_id if accepted else None,
        known_at=first.known_at if first else None,
    )


def _stage(run: Run, load: Load, file: Fetched) -> None:
    # Great Expectations takes seconds to import, which a run with nothing new is spared.
    from guestcast.pipeline.validate import FailedValidationError, validate_file
    from guestcast.sources.bookings.draft import NoChangesError

    log.info("%s: reading %s", load.source, file.name)
    source = run.source(load.source).located(run.workspace.folder)
    vintages = KINDS[source.kind](run.db)
    known = loads.loads_as_of(run.db, load.source) or loads.read_loads(run.db, load.source, "staged")
    remembered = vintages.remembered([each for each in known if load.rereads in (None, each.load_id)])
    try:
        reading = validate_file(
            file.path, source, run.workspace.today(), remembered, loads.first_seen(run.db, load)
        )
    except NoChangesError:
        with transaction(run.db):
            loads.add_load(
                run.db, replace(load, status="duplicate", message="It lists no changes."), None, {}
            )
        run.tell(load.source, f"{file.name} lists no changes.")
        return
    except RefusedFileError as refusal:
        failure = refusal if isinstance(refusal, FailedValidationError) else None
        refused = replace(load, status="refused", known_at=None, message=str(refusal))
        with transaction(run.db):
            if not _is_refused_again(run, refused):
                load_id = loads.add_load(run.db, refused, failure.rejected if failure else None, {})
                loads.save_checks(run.db, load_id, failure.checks if failure else (), "rows")
        return
    data = vintages.respelt(reading.data, known)
    if source.aliases and "aliases" not in vintages.settings_applied_later:
        data = vintages.renamed(data, source.aliases)
    load = vintages.describe(_described(run, load, replace(reading, data=data)), data)
    if vintages.keeps_originals:
        _keep_original(run, file)  # first, since no later run would read a stored file again
    with transaction(run.db):
        load_id = loads.add_load(run.db, load, reading.rejected, reading.layout)
        loads.save_checks(run.db, load_id, reading.checks, "rows")
        vintages.save(load_id, data)


def _is_refused_again(run: Run, refused: Load) -> bool:
    """A refused file that stays in the inbox is tried in every run, and listed once."""
    tries = [load for load in loads.read_loads(run.db, refused.source) if load.file == refused.file]
    for last in tries[-1:]:
        if (last.status, last.sha256, last.message) == ("refused", refused.sha256, refused.message):
            loads.update_load(
                run.db, last.load_id, last_run_id=run.run_id, layout_digest=refused.layout_digest
            )
            return True
    return False


def _described(run: Run, load: Load, reading: Reading) -> Load:
    rows = reading.data.rows.drop(columns="line", errors="ignore")
    pieces = (rows[start : start + ROWS_HASHED_AT_ONCE] for start in range(0, len(rows), ROWS_HASHED_AT_ONCE))
    return replace(
        load,
        dated=reading.released_on is not None,
        known_at=reading.released_on or load.known_at or day_of_undated_file(run, load.source),
        accepted_rows=len(rows),
        content_digest=digest(*pieces),
        message=" ".join(reading.notes) or None,
    )


def _keep_original(run: Run, file: Fetched) -> None:
    originals = run.workspace.state / "originals"
    originals.mkdir(exist_ok=True)
    staged = shutil.copyfile(file.path, run.workspace.scratch / file.sha256)
    staged.replace(originals / f"{file.sha256}{''.join(file.path.suffixes[-2:])}")


def _tell_of_earlier_readings(run: Run, name: str, delivery: Delivery) -> None:
    """New settings have corrected a reading, so they might correct those of files that are gone."""
    known, offered = loads.loads_as_of(run.db, name), {file.sha256 for file in delivery.files}
    corrected = any(load.run_id == run.run_id and load.rereads for load in known)
    earlier = [it for it in known if it.layout_digest != delivery.reading_digest and it.sha256 not in offered]
    if corrected and earlier:
        run.tell(
            name,
            "Files that are no longer offered still count as the old settings read them. If that was wrong: "
            f"guestcast withdraw {' '.join(str(load.load_id) for load in earlier)}",
        )


def _raise_for(stopped: Sequence[Load], source: Source) -> None:
    if not stopped:
        return
    sentences = [_why_stopped(load, source) for load in stopped[:MOST_FILES_EXPLAINED]]
    if more := stopped[MOST_FILES_EXPLAINED:]:
        sentences.append(f"The table `loads` says why {len(more):,} more did not go in.")
    is_held = any(load.status == "held" for load in stopped)
    raise (HeldLoadError if is_held else RefusedFileError)(" ".join(sentences))


def _why_stopped(load: Load, source: Source) -> str:
    if load.status == "held":
        return f"{load.file} was held. {load.hold_reason}"
    cause = str(load.message).partition(": ")[2]
    fix = "Check the address and its credentials." if source.url else "Runs fail while it stays in the inbox."
    return f"{load.file} was refused: {cause.rstrip('.')}. {fix}"
