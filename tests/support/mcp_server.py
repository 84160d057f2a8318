"""An MCP server with one tool, whose name is given. As a program, it speaks over stdio."""

import json
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def answer(message, tool):
    if "id" not in message:
        return None
    results = {
        "initialize": {
            "protocolVersion": (message.get("params") or {}).get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": tool, "version": "1"},
        },
        "tools/list": {
            "tools": [{"name": tool, "description": "A tool.", "inputSchema": {"type": "object"}}]
        },
        "tools/call": {"content": [{"type": "text", "text": f"{tool} was called"}]},
        "ping": {},
    }
    if message["method"] in results:
        return json.dumps(
            {"jsonrpc": "2.0", "id": message["id"], "result": results[message["method"]]}
        )
    return json.dumps(
        {"jsonrpc": "2.0", "id": message["id"], "error": {"code": -32601, "message": "unknown"}}
    )


@contextmanager
def remote(namespace, tool, key):
    """Yields the URL of a server that wants the header `X-Key: key`."""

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

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
    url = namespace.adopt(server)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield f"{url}/mcp"
    finally:
        server.shutdown()
        server.server_close()


if __name__ == "__main__":
    for line in sys.stdin:
        if reply := answer(json.loads(line), sys.argv[1]):
            print(reply, flush=True)
