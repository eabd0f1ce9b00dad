"""A scheduler extender on loopback, for kube-scheduler and for us."""

import json
import socket

from tests.support.loopback import LoopbackServer, QuietHandler


class ExtenderServer(LoopbackServer):
    """Each verb is a function from the request to the reply: JSON, or a function that writes to the handler."""

    def __init__(self, tls=None, **verbs):
        super().__init__(_Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.verbs = verbs
        self.calls = []  # verb and request
        self.authorizations = set()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/scheduler"
        self.name = f"extender 127.0.0.1:{self.server_port}"

    def handle_error(self, request, client_address):
        """Tests hang up on it on purpose."""

    def section(self, **fields):
        """Its entry in a configuration's `extenders`."""
        return {"urlPrefix": self.url, "weight": 1, **{f"{verb}Verb": verb for verb in self.verbs}, **fields}


class _Handler(QuietHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        verb = self.path.rpartition("/")[2]
        self.server.calls.append((verb, request))
        self.server.authorizations.add(self.headers["Authorization"])
        reply = self.server.verbs[verb](request)
        if callable(reply):
            reply(self)
        else:
            self.answer(200, json.dumps(reply).encode())


def names_in(request):
    return request["NodeNames"] or [item["metadata"]["name"] for item in request["Nodes"]["items"]]


def passing(request, names, **fields):
    """A filter's reply, in the form in which it was asked."""
    if request["NodeNames"]:
        return {"NodeNames": list(names), **fields}
    return {
        "Nodes": {"items": [item for item in request["Nodes"]["items"] if item["metadata"]["name"] in names]},
        **fields,
    }


def rejecting(**reasons):
    return lambda request: passing(request, [n for n in names_in(request) if n not in reasons], FailedNodes=reasons)


def scoring(**scores):
    return lambda request: [{"Host": name, "Score": score} for name, score in scores.items()]


def status(code, **headers):
    return lambda request: lambda handler: handler.answer(code, b"private body", **headers)
