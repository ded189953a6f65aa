"""Real commands and servers."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
import requests
from requests.adapters import HTTPAdapter, Retry

from guestcast.flows.server import DEFAULTS, TEMPORARY, answers
from guestcast.flows.tether import tethered

GUESTCAST = [sys.executable, "-m", "guestcast"]


def guestcast(*words, env=None, prefix=()):
    command = [*prefix, *GUESTCAST, *map(str, words)]
    return subprocess.run(command, env=os.environ | (env or {}), capture_output=True, text=True, timeout=900)


@contextmanager
def in_background(*words, env=None):
    process = subprocess.Popen(
        [*GUESTCAST, *map(str, words)],
        env=os.environ | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    try:
        yield process
    finally:
        process.kill()
        process.wait()
        process.stdout.close()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return outcome


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True)


def alive(processes):
    def runs(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return list(filter(runs, processes))


@contextmanager
def prefect_server(home, settings=TEMPORARY):
    port = free_port()
    environment = DEFAULTS | {"PREFECT_HOME": str(home), "PREFECT_API_URL": f"http://127.0.0.1:{port}/api"}
    arguments = ["--factory", "prefect.server.api.server:create_app", "--port", str(port)]
    with tethered("uvicorn", arguments, os.environ | environment | settings, subprocess.DEVNULL):
        eventually(lambda: answers(environment["PREFECT_API_URL"]))
        yield environment


def ask_prefect(api_url, path, auth=None, **body):
    """Like Prefect's own client, this asks again when the server's SQLite file is busy."""
    with requests.Session() as session:
        session.mount(
            "http://", HTTPAdapter(max_retries=Retry(5, allowed_methods=None, status_forcelist=[503]))
        )
        reply = session.post(f"{api_url}/{path}", json=body, auth=auth, timeout=60)
    reply.raise_for_status()
    return reply.json()
