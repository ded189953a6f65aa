"""Prefect's server application, as the server process of a workspace builds it."""

import os
from urllib.parse import urlsplit

from fastapi import FastAPI
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from prefect.server.api import server
from prefect.server.services.db_vacuum import schedule_vacuum_tasks
from prefect.server.services.perpetual_services import get_perpetual_services
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from guestcast.flows.server import LOOPBACK, PASSWORD


def create_app() -> FastAPI:
    """The application. With no password, it answers only to its own names and its own pages."""
    _prune_on_temporary_servers_too()
    app = server.create_app(final=True)
    if not os.environ.get(PASSWORD):
        # A web page could otherwise point a name of its own at loopback, and run code on the worker.
        own = urlsplit(os.environ["PREFECT_API_URL"]).netloc.rpartition(":")[0]
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=["localhost", LOOPBACK, own])
        app.add_middleware(_refusing_other_origins)
    return app


def _refusing_other_origins(app: ASGIApp) -> ASGIApp:
    """Browsers apply no CORS to websockets, so any page could follow the events and logs.

    They do say which page asks, in `Origin`. Prefect's own clients send none.
    """

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(raw=scope.get("headers", []))
        if "origin" not in headers or headers["origin"].partition("://")[2] == headers.get("host"):
            await app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await PlainTextResponse("Other sites may not use this server.", 403)(scope, receive, send)

    return guarded


def _prune_on_temporary_servers_too() -> None:
    """Prefect leaves old runs to a lasting server, and a workspace that cron runs never has one."""
    for service in get_perpetual_services():
        if service.function is schedule_vacuum_tasks:
            service.run_in_ephemeral = True
