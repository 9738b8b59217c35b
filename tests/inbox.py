"""A server on loopback that takes alerts, as a chat service would."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "t0ken-of-the-hook"


class Inbox(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.messages, self.status = [], 200
        self.url = f"json://127.0.0.1:{self.server_port}/{TOKEN}"

    @property
    def titles(self):
        return [message["title"].removeprefix("reelsift: ") for message in self.messages]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.status == 200:
            self.server.messages.append(message)
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def listening():
    with Inbox() as inbox:
        threading.Thread(target=inbox.serve_forever, args=[0.05], daemon=True).start()
        yield inbox
        inbox.shutdown()
