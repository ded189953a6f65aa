"""A Prefect server for a workspace. Prefect reads its settings on import, so it is imported late."""

import os
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from urllib.request import getproxies

import requests

from guestcast.errors import GuestcastError
from guestcast.flows import history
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
    """A running Prefect server, and the folder of its history."""

    process: subprocess.Popen[bytes]
    api_url: str
    home: Path


def use_defaults(workspace: Workspace) -> None:
    """Turn telemetry off and keep the history in the workspace, unless the environment says otherwise."""
    for name, value in (DEFAULTS | {"PREFECT_HOME": str(workspace.prefect_home)}).items():
        os.environ.setdefault(name, value)


def answers(api_url: str, seconds: float = 10) -> bool:
    """Return whether a Prefect server responds at this address within `seconds`."""
    try:
        with requests.Session() as session:
            session.trust_env = LOOPBACK not in api_url  # no proxy can reach this machine's loopback
            return session.get(f"{api_url.rstrip('/')}/health", timeout=seconds).status_code < 500
    except requests.RequestException:
        return False


def temporary_server(workspace: Workspace, modules: Sequence[str] = ()) -> AbstractContextManager[Server]:
    """Return a server on a free loopback port, which lasts for one `with` block. See `running_server`."""
    with socket.create_server((LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    return running_server(workspace, LOOPBACK, port, TEMPORARY, modules)


@contextmanager
def running_server(
    workspace: Workspace, host: str, port: int, settings: dict[str, str], modules: Sequence[str] = ()
) -> Iterator[Server]:
    """Start a server, and point this process at it. The flow and `modules` are imported while it starts."""
    home = Path(os.environ["PREFECT_HOME"]).expanduser()
    home.mkdir(parents=True, exist_ok=True)
    api_url = _point_at(host, port)
    arguments = ["--factory", "guestcast.flows.app:create_app", "--host", host, "--port", str(port)]
    with ExitStack() as stack:
        with history.opening(workspace, home) as upkeep, (home / "server.log").open("wb") as output:
            uvicorn = tethered(
                "uvicorn", [*arguments, "--log-level", "warning"], os.environ | settings | upkeep, output
            )
            server = Server(stack.enter_context(uvicorn), api_url, home)
            for module in ("guestcast.flows.scheduled", *modules):
                import_module(module)
            _wait_for(server)
        yield server


def _point_at(host: str, port: int) -> str:
    address = {"0.0.0.0": LOOPBACK, "localhost": LOOPBACK, "::": "::1"}.get(host, host)
    bypassed = ",".join(filter(None, [getproxies().get("no"), address]))
    os.environ.update(NO_PROXY=bypassed, no_proxy=bypassed)
    if password := os.environ.get(PASSWORD):
        os.environ["PREFECT_API_AUTH_STRING"] = password
    os.environ["PREFECT_API_URL"] = f"http://{f'[{address}]' if ':' in address else address}:{port}/api"
    return os.environ["PREFECT_API_URL"]


def _wait_for(server: Server) -> None:
    deadline = time.monotonic() + STARTUP_SECONDS
    while not answers(server.api_url):
        if server.process.poll() is not None or time.monotonic() > deadline:
            raise GuestcastError(f"The Prefect server did not start; {server.home / 'server.log'} says why.")
        time.sleep(0.05)
