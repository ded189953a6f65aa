"""What the workflow asks of a source's data, whether it is monthly statistics or reservations."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import ClassVar, Generic, Self, TypeVar

import pandas as pd

from guestcast.contracts import Edition, MapBlocks, Model, Outlook
from guestcast.errors import UsageError
from guestcast.settings.source import Source

Data = TypeVar("Data")
Prepared = TypeVar("Prepared")


@dataclass(frozen=True, kw_only=True)
class Context:
    """What an edition knows beside its data: the user's adjustments, and earlier editions."""

    as_of: date | None = None  # the day on which overrides are judged to have expired; by default the origin
    overrides: pd.DataFrame | None = None
    budgets: pd.DataFrame | None = None
    track_record: pd.DataFrame | None = None  # earlier forecasts with their actuals
    baseline: Edition | None = None  # where the bridge starts: the official edition, or else the last
    last_tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # see `SourceKind.last_tables`
    map_blocks: MapBlocks = map


@dataclass(frozen=True)
class SourceKind(ABC, Generic[Data, Prepared]):
    """One source's data with its settings. Frames go in and come out: there is no database and no clock.

    The data is prepared on first use and then kept, so monitoring, training and forecasting share the work.
    """

    data: Data
    source: Source

    backtest_horizon: ClassVar[int]
    # The tables of the last edition, and of the bridge's baseline, that a new edition reads.
    last_tables: ClassVar[tuple[str, ...]] = ()
    baseline_tables: ClassVar[tuple[str, ...]] = ()

    @cached_property
    def prepared(self) -> Prepared:
        """The result of `prepare`."""
        return self.prepare()

    def with_inputs(self, drivers: pd.DataFrame | None) -> Self:
        """Return the data with its aliases joined and `drivers` beside it, if this kind has them."""
        return self

    def with_drivers_as_known(self, latest: date) -> Self:
        """Return the data with its drivers running as far past the origin as they now run past `latest`."""
        return self

    def origin_after(self, month: date) -> date:
        """Return the origin of the edition that follows the end of `month`."""
        return month

    @classmethod
    def can_use(cls, model: Model) -> bool:
        """Return whether a stored model has the features and architecture that its name stands for today."""
        try:
            return model.version == cls.model_version(model.name)
        except UsageError:  # the package that provided the model has been removed
            return False

    @staticmethod
    def model_version(model: str) -> str:
        """Return the version that `fit` stores with a model of this name."""
        return ""

    def with_model(self, name: str) -> Self:
        """Return the same data under another choice of model."""
        return replace(self, source=self.source.model_copy(update={"model": name}))

    @property
    @abstractmethod
    def origin(self) -> date:
        """The point that forecasts start from: the last observed month, or the date of a hotel's export."""

    @property
    @abstractmethod
    def actuals(self) -> pd.DataFrame:
        """OBSERVATION_COLUMNS for every series, with computed totals and ratios."""

    @abstractmethod
    def cut(self, day: date) -> Self:
        """Return the source as it could have been known on the morning of `day`."""

    @abstractmethod
    def prepare(self) -> Prepared:
        """Work out all that `actuals`, `fit` and `predict` need from the data. Use it through `prepared`."""

    @abstractmethod
    def fit(self, parent: Model | None = None) -> Model:
        """Train the model that the settings name, as an update of `parent` if one is given."""

    @abstractmethod
    def predict(self, model: Model, horizon: int, context: Context) -> Outlook:
        """Forecast `horizon` months with `model`, before any override."""

    @abstractmethod
    def finish(self, outlook: Outlook, model: Model, horizon: int, context: Context) -> Outlook:
        """Return the result of `predict` with overrides, quarters and years, scenarios and the bridge."""

    @abstractmethod
    def backtest(self, models: Sequence[str], horizon: int, origins: int, step: int) -> pd.DataFrame:
        """Forecast from past origins, `step` months apart, with each of `models` and the baselines.

        Returns FORECAST_COLUMNS with `origin`, `months_ahead` and `actual`.
        """
