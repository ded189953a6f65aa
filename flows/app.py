"""Prefect's server application, as the server process of a workspace builds it."""

import os
from urllib.parse import urlsplit

from fastapi import FastAPI
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from prefect.server.api import server
from prefect.server.services.db_vacuum import schedule_vacuum_tasks
from prefect.server.services.perpetual_services import get_perpetual_services

from guestcast.flows.server import LOOPBACK, PASSWORD


def create_app() -> FastAPI:
    _prune_on_temporary_servers_too()
    app = server.create_app(final=True)
    if not os.environ.get(PASSWORD):
        # A web page could otherwise point a name of its own at loopback, and run code on the worker.
        own = urlsplit(os.environ["PREFECT_API_URL"]).netloc.rpartition(":")[0]
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=["localhost", LOOPBACK, own])
    return app


def _prune_on_temporary_servers_too() -> None:
    """Prefect leaves old runs to a lasting server, and a workspace that cron runs never has one."""
    for service in get_perpetual_services():
        if service.function is schedule_vacuum_tasks:
            service.run_in_ephemeral = True
