"""Who may talk to the server: the checks on Host, Origin and the token, and the safety headers."""

from __future__ import annotations

import ipaddress
import re
import secrets
import socket

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d{1,5})?")
_NO_TOKEN = (
    "This server needs its token. Open the whole address that fairc serve printed in its "
    "terminal, with the part after ?token=. The token changes each time that the server starts."
)


class Guard:
    """Refuses a request before any route sees it. `host` is the name that was listened on."""

    def __init__(self, app: ASGIApp, token: str, host: str, port: int, loopback: bool) -> None:
        self._app, self._token, self._loopback = app, token, loopback
        # Browsers share cookies among a host's ports, so two servers need two names.
        self._cookie = f"fairc-token-{port}"
        self._names = {"localhost", host.lower()}
        if not loopback:
            self._names.add(socket.gethostname().lower())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        in_address = self._is_token(request.query_params.get("token"))

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if in_address and not refusal:
                    cookie = f"{self._cookie}={self._token}; HttpOnly; SameSite=Strict; Path=/"
                    headers.append("Set-Cookie", cookie)
            await send(message)

        refusal = self._refusal(request, in_address)
        app = _forbidden(refusal, scope["path"]) if refusal else self._app
        await app(scope, receive, send_guarded)

    def _refusal(self, request: Request, in_address: bool) -> str | None:
        host = request.headers.get("host", "").lower()
        if not self._is_own(host):
            return "This server doesn't answer to that host name. Use the address that it printed."
        origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
        # Some browsers hide even the page's own origin under a no-referrer policy.
        own = origin in (None, f"http://{host}") or (origin == "null" and site == "same-origin")
        # Another port of this host is the same site, so its pages would get to use the cookie.
        if not own or (site not in (None, "none", "same-origin") and request.scope["path"] != "/"):
            return "This server answers only its own page, and the request came from another."
        if not in_address and not self._is_token(request.cookies.get(self._cookie)):
            return _NO_TOKEN
        return None

    def _is_own(self, host: str) -> bool:
        """Only a name can be rebound to this machine. The port is free, for an SSH tunnel."""
        if not (found := _HOST.fullmatch(host)):
            return False
        name = found[1] or found[2]
        try:
            return ipaddress.ip_address(name).is_loopback or not self._loopback
        except ValueError:
            return name in self._names

    def _is_token(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(errors="replace"), self._token.encode())


def _forbidden(reason: str, path: str) -> Response:
    if path.startswith("/api/"):
        return JSONResponse({"error": reason}, 403)
    return PlainTextResponse(reason + "\n", 403)
