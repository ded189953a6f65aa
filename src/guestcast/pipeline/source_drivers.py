"""Drivers that are another source's series, as that source was known on the run's day."""

from dataclasses import replace
from datetime import date

import pandas as pd

from guestcast.errors import GuestcastError, UsageError
from guestcast.pipeline.inputs import SourceFiles, read_inputs
from guestcast.pipeline.run import Run
from guestcast.pipeline.vintages import read_data
from guestcast.settings.modelling import DriverSource
from guestcast.sources.drivers import drivers_from_actuals
from guestcast.warehouse.loads import loads_as_of
from guestcast.warehouse.observations import read_panel


def inputs_with_linked_drivers(run: Run, name: str) -> SourceFiles:
    """Return the source's inputs, with the drivers of its `driver_sources` beside those of its file."""
    source = run.source(name)
    inputs = read_inputs(source, run.workspace.folder)
    if not source.driver_sources:
        return inputs
    linked = {link.driver for link in source.driver_sources}
    if inputs.drivers is not None and (twice := linked & set(inputs.drivers.driver)):
        raise UsageError(f"The driver {min(twice)} is in `drivers` and in `driver_sources`. Keep one.")
    frames = [drivers_from_actuals(_actuals(run, link), link) for link in source.driver_sources]
    return replace(inputs, drivers=pd.concat([inputs.drivers, *frames], ignore_index=True))


def _actuals(run: Run, link: DriverSource) -> pd.DataFrame:
    source, known = run.source(link.source), loads_as_of(run.db, link.source, run.as_of)
    if not known:
        raise GuestcastError(f"The driver {link.driver} comes from {link.source}, which has no data yet.")
    data = (
        read_panel(run.db, known, date.max)
        if source.known_in_advance
        else read_data(run.db, link.source, source.kind, run.as_of)
    )
    return SourceFiles(source).joined_to(data).actuals
