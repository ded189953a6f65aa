"""Forecasts of arrivals and hotel demand.

Example:
    >>> import guestcast
    >>> outlook = guestcast.forecast("arrivals.xlsx", horizon=24)
    >>> outlook.forecasts.head()
    >>> outlook.plot("Japan")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from guestcast.errors import GuestcastError, RefusedFileError, UsageError

if TYPE_CHECKING:
    from guestcast.api.backtesting import backtest
    from guestcast.api.forecasting import ForecastResult, forecast
    from guestcast.api.reading import Dataset, read
    from guestcast.api.workspace import Workspace

__version__ = "0.5.1"
__all__ = [
    "Dataset",
    "ForecastResult",
    "GuestcastError",
    "RefusedFileError",
    "UsageError",
    "Workspace",
    "backtest",
    "forecast",
    "read",
]

# Imported on first use, so that `import guestcast` and `guestcast --help` do not wait for pandas.
_MODULE_OF = {
    "backtest": "backtesting",
    "forecast": "forecasting",
    "ForecastResult": "forecasting",
    "read": "reading",
    "Dataset": "reading",
    "Workspace": "workspace",
}

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> Any:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'guestcast' has no attribute {name!r}")
        return getattr(import_module(f"guestcast.api.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
