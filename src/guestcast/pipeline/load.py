"""From a source's inbox or address to accepted vintages in the warehouse."""

import logging
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from itertools import takewhile
from pathlib import Path

from guestcast.contracts import Book, Panel, Reading
from guestcast.errors import RefusedFileError
from guestcast.pipeline.digests import digest
from guestcast.pipeline.merging import merge_loads
from guestcast.pipeline.ordering import after_undated_loads, twin_of
from guestcast.pipeline.run import Run
from guestcast.settings.layout import Layout
from guestcast.settings.source import Source
from guestcast.sources.fetching import Fetched, fetch
from guestcast.warehouse import bookings, loads, observations, runs
from guestcast.warehouse.database import transaction
from guestcast.warehouse.loads import Load

log = logging.getLogger(__name__)


def load_source(run: Run, name: str) -> None:
    """Load each new file. One that is refused does not hold up the others, and is reported after them."""
    source = run.source(name)
    layout = _layout_digest(source, run.workspace.folder)
    request = digest(source.url, source.headers, layout)
    refusals = []
    with tempfile.TemporaryDirectory(dir=run.workspace.scratch) as downloads:
        validators = runs.read_validators(run.db, name, request)
        files = fetch(source.located(run.workspace.folder), run.workspace.folder, Path(downloads), validators)
        latest = {load.file: load for load in loads.read_loads(run.db, name) if load.status != "refused"}
        for file in sorted(files, key=lambda file: file.name):
            try:
                _load_if_new(run, name, file, layout, latest.get(file.name))
            except RefusedFileError as refusal:
                refusals.append(_refusal_sentence(file, source, refusal))
    _tell_of_earlier_readings(run, name, layout, files)
    if refusals:
        raise RefusedFileError(" ".join(refusals))
    if files:
        runs.save_validators(run.db, name, request, files[0].validators)


def _layout_digest(source: Source, folder: Path) -> str:
    # Aliases are joined after the as-of reader, so changing them needs no new reading.
    settings = source.model_dump(include=set(Layout.model_fields) - {"aliases"}, exclude_defaults=True)
    preset = source.own_preset(folder)
    return digest(settings, preset.read_bytes() if preset else None)


def _load_if_new(run: Run, name: str, file: Fetched, layout: str, latest: Load | None) -> None:
    """A file is compared with the last one of its name, and not with all, because publishers revert."""
    same = latest if latest and latest.sha256 == file.sha256 else None
    if same and (same.layout_digest == layout or same.status != "accepted"):
        return
    log.info("%s: reading %s", name, file.name)
    load = Load(
        source=name,
        run_id=run.run_id,
        first_run_id=same.first_run_id if same else run.run_id,
        file=file.name,
        sha256=file.sha256,
        layout_digest=layout,
        status="refused",
    )
    reading = _validated(run, load, file, misread=same)
    load = _described(run, load, reading, misread=same)
    if not same and (twin := twin_of(load, _withdrawn_and_known(run, name), new_name=latest is None)):
        with transaction(run.db):
            loads.add_load(
                run.db, replace(load, status="duplicate", message=f"It repeats load {twin.load_id}.")
            )
        run.tell(name, f"{file.name} repeats {twin.file}.")
        return
    if isinstance(reading.data, Panel):
        _keep_original(run, file)  # first, since no later run would read a stored file again
    _store(run, load, reading, misread=same)
    left_out = (
        f"; {len(reading.rejected):,} rejected, listed in rejected_rows" if len(reading.rejected) else ""
    )
    run.tell(name, f"Loaded {file.name} ({load.accepted_rows:,} rows{left_out}).")


def _validated(run: Run, load: Load, file: Fetched, misread: Load | None) -> Reading:
    # Great Expectations takes seconds to import, which a run with nothing new is spared.
    from guestcast.pipeline.validate import FailedValidationError, validate_file

    today = max(run.as_of, run.workspace.today())
    known = loads.loads_as_of(run.db, load.source, today)
    if misread:  # what the old settings made of the files is no yardstick for the new ones
        known = list(takewhile(lambda each: each.layout_digest == load.layout_digest, known))
    source = run.source(load.source).located(run.workspace.folder)
    stored = observations.read_observations(run.db, known, today)
    try:
        return validate_file(file.path, source, stored, today, observations.series_by_file(run.db, known))
    except RefusedFileError as refusal:
        refused = replace(load, message=str(refusal))
        findings = (refusal.rejected, refusal.checks) if isinstance(refusal, FailedValidationError) else ()
        if not _is_on_record(run, refused):
            with transaction(run.db):
                loads.add_load(run.db, refused, *findings)
        raise


def _is_on_record(run: Run, refused: Load) -> bool:
    """A refused file that stays in the inbox is tried in every run, and listed once."""
    tries = [load for load in loads.read_loads(run.db, refused.source) if load.file == refused.file]
    return bool(tries) and (tries[-1].sha256, tries[-1].message) == (refused.sha256, refused.message)


def _described(run: Run, load: Load, reading: Reading, misread: Load | None) -> Load:
    data = reading.data
    released_on: date | None
    if isinstance(data, Book):
        rows, released_on = data.bookings, data.exported_on
        start, end = data.windows.first_arrival.min(), data.windows.last_arrival.max()
    else:
        rows, released_on = data.observations, reading.released_on
        start, end = rows.month.min(), rows.month[rows.value.notna()].max()
    first_seen = misread.known_at if misread else None
    load = replace(
        load,
        status="accepted",
        dated=released_on is not None,
        known_at=released_on or first_seen or min(run.as_of, run.workspace.today()),
        window_start=start.date(),
        window_end=end.date(),
        accepted_rows=len(rows),
        content_digest=digest(rows.drop(columns="line", errors="ignore")),
        message=" ".join(reading.notes) or None,
    )
    return after_undated_loads(load, loads.loads_as_of(run.db, load.source))


def _withdrawn_and_known(run: Run, name: str) -> list[Load]:
    withdrawn = [load for load in loads.read_loads(run.db, name) if load.status == "withdrawn"]
    return withdrawn + loads.loads_as_of(run.db, name)


def _store(run: Run, load: Load, reading: Reading, misread: Load | None) -> None:
    with transaction(run.db):
        if misread:
            loads.retire_load(run.db, misread.load_id, "replaced")
        load_id = loads.add_load(run.db, load, reading.rejected, reading.checks)
        if isinstance(reading.data, Book):
            bookings.save_export(run.db, load_id, reading.data)
        else:
            observations.save_panel(run.db, load_id, reading.data)
        merge_loads(run.db, load.source)


def _tell_of_earlier_readings(run: Run, name: str, layout: str, files: Sequence[Fetched]) -> None:
    """Only the user knows whether new settings correct a mistake, or follow a publisher's new layout."""
    known, offered = loads.loads_as_of(run.db, name), {file.sha256 for file in files}
    read_again = any(load.run_id == run.run_id != load.first_run_id for load in known)
    earlier = [load for load in known if load.layout_digest != layout and load.sha256 not in offered]
    if read_again and earlier:
        run.tell(
            name,
            "Files that are no longer offered still count as the old settings read them. If that was wrong: "
            f"guestcast withdraw {' '.join(str(load.load_id) for load in earlier)}",
        )


def _keep_original(run: Run, file: Fetched) -> None:
    """Publishers serve only the current vintage. Exports are never kept: they hold guests' details."""
    originals = run.workspace.state / "originals"
    originals.mkdir(exist_ok=True)
    staged = shutil.copyfile(file.path, run.workspace.scratch / file.sha256)
    staged.replace(originals / f"{file.sha256}{''.join(file.path.suffixes[-2:])}")


def _refusal_sentence(file: Fetched, source: Source, refusal: RefusedFileError) -> str:
    cause = str(refusal).removeprefix(f"{file.path.name}: ")
    fix = "Check the address and its credentials." if source.url else "Runs fail while it stays in the inbox."
    return f"{file.name} was refused: {cause.rstrip('.')}. {fix}"
