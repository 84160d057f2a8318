"""An MCP server with one tool, whose name is given. As a program, it speaks over stdio.

Given a port too, it speaks HTTP there. Its tool tells the length of $SERVICE_TOKEN.
"""

import json
import os
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def answer(message, tool):
    if "id" not in message:
        return None
    called = f"{tool} was called, with a token of {len(os.environ.get('SERVICE_TOKEN', ''))}"
    results = {
        "initialize": {
            "protocolVersion": (message.get("params") or {}).get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": tool, "version": "1"},
        },
        "tools/list": {
            "tools": [{"name": tool, "description": "A tool.", "inputSchema": {"type": "object"}}]
        },
        "tools/call": {"content": [{"type": "text", "text": called}]},
        "ping": {},
    }
    if message["method"] in results:
        return json.dumps(
            {"jsonrpc": "2.0", "id": message["id"], "result": results[message["method"]]}
        )
    return json.dumps(
        {"jsonrpc": "2.0", "id": message["id"], "error": {"code": -32601, "message": "unknown"}}
    )


def handler(tool, key):
    """Answers over HTTP. With a key, it wants the header `X-Key: key`."""

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_GET(self):
            self.send_error(405)

        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.headers.get("X-Key") != key:
                return self.send_error(403)
            body = (answer(message, tool) or "").encode()
            self.send_response(200 if body else 202)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return self.wfile.write(body)

    return Handler


@contextmanager
def remote(namespace, tool, key):
    """Yields the URL of a server that wants the header `X-Key: key`."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler(tool, key), bind_and_activate=False)
    url = namespace.adopt(server)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield f"{url}/mcp"
    finally:
        server.shutdown()
        server.server_close()


if __name__ == "__main__":
    tool, *port = sys.argv[1:]
    if port:
        ThreadingHTTPServer(("127.0.0.1", int(port[0])), handler(tool, None)).serve_forever()
    for line in sys.stdin:
        if reply := answer(json.loads(line), tool):
            print(reply, flush=True)
