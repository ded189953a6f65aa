"""A loopback server that gives a list of replies in turn, and repeats the last."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def reply(body=b"", status=200, **headers):
    data = body.encode() if isinstance(body, str) else body

    def send(handler):
        handler.send_response(status)
        for name, value in ({"Content_Length": len(data)} | headers).items():
            handler.send_header(name.replace("_", "-"), value)
        handler.end_headers()
        handler.wfile.write(data)

    return send


def trickle(opening):
    """The opening, then a byte now and then for as long as the server runs."""

    def send(handler):
        handler.wfile.write(opening)
        while not handler.server.closing.wait(0.02):
            handler.wfile.write(b"x")

    return send


def silence(handler):
    handler.server.closing.wait()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        self.server.bodies.append(self.rfile.read(int(self.headers["Content-Length"] or 0)).decode())
        script = self.server.script
        with suppress(ConnectionError):
            script[min(len(self.server.requests), len(script)) - 1](self)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def serving(*script, tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.script, server.requests, server.closing = script, [], threading.Event()
        server.bodies = []
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
