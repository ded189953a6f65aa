"""The dashboard, the schedule and a worker, for as long as `guestcast serve` lasts."""

import ipaddress
import logging
import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from guestcast.errors import GuestcastError, UsageError
from guestcast.flows.server import PASSWORD, running_server, use_defaults
from guestcast.flows.tether import tethered
from guestcast.pipeline.failures import notify_of_failure
from guestcast.workspace import Workspace

WORK_POOL = "local"
STOPPED = "`guestcast serve` was stopped during this run. Nothing is lost: the next run finishes the work."
RECORDING_SECONDS = 1  # for the server to record the last task that a stopped run had started

log = logging.getLogger(__name__)


def serve(workspace: Workspace, host: str, port: int) -> None:
    """Run the server and a worker until Ctrl+C or SIGTERM. Raises GuestcastError if either stops first."""
    _check_address(host, port)
    use_defaults(workspace)
    os.environ[Workspace.VARIABLE] = str(workspace.folder)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    log.info("Starting the Prefect server.")
    with running_server(workspace, host, port, _server_settings()) as server:
        from guestcast.flows.deployments import deploy  # Prefect reads its settings on import

        deploy(workspace.configuration.schedule, WORK_POOL)
        with _worker() as worker:
            schedule = workspace.configuration.schedule
            log.info("The dashboard is at %s", server.api_url.removesuffix("/api"))
            log.info('Runs follow "%s" in %s. Stop with Ctrl+C.', schedule.cron, schedule.timezone)
            while server.process.poll() is None and worker.poll() is None:
                time.sleep(1)
            stopped = "worker" if worker.returncode is not None else f"server (see {server.home}/server.log)"
    cause = f"The Prefect {stopped} stopped by itself. Start `guestcast serve` again."
    notify_of_failure(workspace, cause)  # nothing runs from now on, so nothing else would tell anyone
    raise GuestcastError(cause)


@contextmanager
def _worker() -> Iterator[subprocess.Popen[bytes]]:
    """A worker. Any run that ends with it, or ended with the last one, is shown as ended, with the reason."""
    from prefect.states import Cancelled, Crashed

    from guestcast.flows.interrupted import end_runs, unfinished_runs

    end_runs(unfinished_runs(WORK_POOL), Crashed(message="`guestcast serve` was killed during this run."))
    arguments = f"--no-prompt worker start --pool {WORK_POOL} --name guestcast --limit 1".split()
    try:
        with tethered("prefect", arguments, os.environ) as worker:
            yield worker
    except KeyboardInterrupt:
        with suppress(httpx.HTTPError):  # if the server has gone too, the next start ends them
            if stopped := unfinished_runs(WORK_POOL):
                log.info(STOPPED)
                time.sleep(RECORDING_SECONDS)
                end_runs(stopped, Cancelled(message=STOPPED))
        raise


def _server_settings() -> dict[str, str]:
    return {
        # Relative, so that the page works at whatever name or port a browser reaches it by.
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(Path(os.environ["PREFECT_HOME"], "ui").expanduser()),
        # By default any web page that the user opens could call the server, and so run code on the worker.
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": "",
    }


def _check_address(host: str, port: int) -> None:
    if not _is_loopback(host) and not os.environ.get(PASSWORD, "").partition(":")[2]:
        raise UsageError(
            f"Anyone who could reach {host}:{port} could run code on this machine. "
            f"Set a password first, as {PASSWORD}=admin:PASSWORD, or leave --host out."
        )
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, OverflowError) as error:
        raise UsageError(f"Cannot listen on {host}:{port} ({error}). Choose another with --port.") from error


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
