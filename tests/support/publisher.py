"""A statistics office on loopback, which serves one file that a test can change."""

import hashlib
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Office(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.server.body.encode()
        tag = f'"{hashlib.sha256(body).hexdigest()}"'
        unchanged = self.headers["If-None-Match"] == tag
        self.server.replies.append(304 if unchanged else 200)
        self.server.may_answer.wait(300)
        self.send_response(self.server.replies[-1])
        self.send_header("ETag", tag)
        self.send_header("Content-Length", 0 if unchanged else len(body))
        self.end_headers()
        with suppress(ConnectionError):  # some tests kill the reader
            self.wfile.write(b"" if unchanged else body)

    def log_message(self, *_):
        pass


@contextmanager
def publisher(body):
    with ThreadingHTTPServer(("127.0.0.1", 0), Office) as server:
        server.body, server.replies, server.may_answer = body, [], threading.Event()
        server.may_answer.set()
        server.url = f"http://127.0.0.1:{server.server_port}/arrivals.csv"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.may_answer.set()
        server.shutdown()
