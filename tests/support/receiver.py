"""A webhook on loopback that keeps what it is sent."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

SECRET = "s3cr3t-t0ken"


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.working:
            self.server.messages.append(message)
        self.send_response(200 if self.server.working else 503)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@contextmanager
def receiver():
    """Its `address` is for Apprise. Set `working` to False to have it refuse."""
    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        server.messages, server.working = [], True
        server.address = f"json://user:{SECRET}@127.0.0.1:{server.server_port}/hooks/{SECRET}"
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
