"""A Prefect server for a workspace. Nothing here imports Prefect, which reads its settings on import."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import requests

from guestcast.errors import GuestcastError
from guestcast.flows.tether import tethered
from guestcast.workspace import Workspace

LOOPBACK = "127.0.0.1"
PASSWORD = "PREFECT_SERVER_API_AUTH_STRING"
STARTUP_SECONDS = 300
DEFAULTS = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    "PREFECT_LOGGING_EXTRA_LOGGERS": "guestcast",
    "PREFECT_LOGGING_TO_API_WHEN_MISSING_FLOW": "ignore",
}
# A temporary server only takes down one run's records.
TEMPORARY = {
    "PREFECT__SERVER_EPHEMERAL": "1",
    "PREFECT_UI_ENABLED": "false",
    "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_FLUSH_INTERVAL": "1",
}


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[bytes]
    api_url: str
    home: Path

    def wait(self) -> None:
        deadline = time.monotonic() + STARTUP_SECONDS
        while not answers(self.api_url):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise GuestcastError(
                    f"The Prefect server did not start; {self.home / 'server.log'} says why. "
                    f"{self.home} holds only the dashboard's history, and may be deleted."
                )
            time.sleep(0.05)
        _marker(self.home).write_text(version("prefect"))


def use_defaults(workspace: Workspace) -> None:
    """Telemetry off, and the dashboard's history inside the workspace, unless the user says otherwise."""
    for name, value in (DEFAULTS | {"PREFECT_HOME": str(_own_home(workspace))}).items():
        os.environ.setdefault(name, value)


def answers(api_url: str, seconds: float = 10) -> bool:
    try:
        with requests.Session() as session:
            session.trust_env = LOOPBACK not in api_url  # no proxy can reach this machine's loopback
            return session.get(f"{api_url.rstrip('/')}/health", timeout=seconds).status_code < 500
    except requests.RequestException:
        return False


@contextmanager
def temporary_server(workspace: Workspace) -> Iterator[Server]:
    with socket.create_server((LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    with starting_server(workspace, LOOPBACK, port, TEMPORARY) as server:
        yield server


@contextmanager
def starting_server(workspace: Workspace, host: str, port: int, settings: dict[str, str]) -> Iterator[Server]:
    """Point this process at a new server. It starts beside the caller's imports, who then calls `wait`."""
    home = Path(os.environ["PREFECT_HOME"]).expanduser()
    if home == _own_home(workspace) and not _marker(home).exists():
        shutil.rmtree(home, ignore_errors=True)  # a first start that was killed leaves half a database
    home.mkdir(parents=True, exist_ok=True)
    address = LOOPBACK if host in ("0.0.0.0", "localhost") else "[::1]" if host in ("::", "::1") else host
    os.environ["PREFECT_API_URL"] = api_url = f"http://{address}:{port}/api"
    if password := os.environ.get(PASSWORD):
        os.environ["PREFECT_API_AUTH_STRING"] = password
    os.environ["NO_PROXY"] = ",".join(filter(None, [os.environ.get("NO_PROXY"), address]))
    if home == _own_home(workspace):
        settings = settings | _housekeeping(workspace)
    arguments = ["--factory", "guestcast.flows.app:create_app", "--host", host, "--port", str(port)]
    with (
        (home / "server.log").open("wb") as output,
        tethered("uvicorn", [*arguments, "--log-level", "warning"], os.environ | settings, output) as process,
    ):
        yield Server(process, api_url, home)


def _housekeeping(workspace: Workspace) -> dict[str, str]:
    """Never for a PREFECT_HOME of the user's, which holds other flows' history too."""
    marker = _marker(_own_home(workspace))
    migrated = marker.exists() and marker.read_text() == version("prefect")
    return {
        "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": str(not migrated),
        "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs",
        "PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD": f"P{31 * workspace.configuration.keep.months}D",
    }


def _own_home(workspace: Workspace) -> Path:
    return workspace.state / "prefect"


def _marker(home: Path) -> Path:
    return home / "started-with"
